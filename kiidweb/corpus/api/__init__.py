from rest_framework.routers import SimpleRouter

from kiidweb.corpus.api.funds import FundViewSet
from kiidweb.corpus.api.labels import LabelViewSet

router = SimpleRouter()
router.register("funds", FundViewSet, basename="fund")
router.register("labels", LabelViewSet, basename="label")
urlpatterns = router.urls
