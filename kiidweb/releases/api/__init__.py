from django.urls import path
from rest_framework.routers import SimpleRouter

from kiidweb.releases.api.clients import ClientViewSet
from kiidweb.releases.api.feed import ChangeFeed
from kiidweb.releases.api.releases import DryRunViewSet, ReleaseViewSet
from kiidweb.releases.api.webhooks import WebhookViewSet

router = SimpleRouter()
router.register("releases", ReleaseViewSet, basename="release")
router.register("dry-runs", DryRunViewSet, basename="dry-run")
router.register("clients", ClientViewSet, basename="client")
router.register("webhooks", WebhookViewSet, basename="webhook")
urlpatterns = [*router.urls, path("changes/", ChangeFeed.as_view(), name="changes")]
