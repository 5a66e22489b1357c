from rest_framework.routers import SimpleRouter

from kiidweb.funds.api.funds import FundViewSet
from kiidweb.funds.api.houses import HouseChangeViewSet, HouseViewSet
from kiidweb.funds.api.labels import LabelViewSet
from kiidweb.funds.api.regroupings import RegroupingViewSet

router = SimpleRouter()
router.register("funds", FundViewSet, basename="fund")
router.register("labels", LabelViewSet, basename="label")
router.register("houses", HouseViewSet, basename="house")
router.register("house-changes", HouseChangeViewSet, basename="house-change")
router.register("regroupings", RegroupingViewSet, basename="regrouping")
urlpatterns = router.urls
