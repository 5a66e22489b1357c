from rest_framework.routers import SimpleRouter

from kiidweb.funds.api.funds import FundViewSet
from kiidweb.funds.api.labels import LabelViewSet

router = SimpleRouter()
router.register("funds", FundViewSet, basename="fund")
router.register("labels", LabelViewSet, basename="label")
urlpatterns = router.urls
