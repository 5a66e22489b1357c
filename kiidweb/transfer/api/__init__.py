from rest_framework.routers import SimpleRouter

from kiidweb.transfer.api.columns import ColumnViewSet
from kiidweb.transfer.api.exports import ExportViewSet
from kiidweb.transfer.api.imports import ImportViewSet, WatchedFileViewSet

router = SimpleRouter()
router.register("watched-files", WatchedFileViewSet, basename="watched-file")
router.register("columns", ColumnViewSet, basename="column")
router.register("imports", ImportViewSet)
router.register("exports", ExportViewSet, basename="export")
urlpatterns = router.urls
