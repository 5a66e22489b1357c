from rest_framework.routers import SimpleRouter

from kiidweb.augments.api.views import BatchViewSet, SampleViewSet

router = SimpleRouter()
router.register("augments/batches", BatchViewSet, basename="augment-batch")
router.register("augments/samples", SampleViewSet, basename="augment-sample")
urlpatterns = router.urls
