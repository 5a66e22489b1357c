from django.urls import path

from kiidweb.releases.views import clients, corrections, differences, releases, webhooks

app_name = "releases"
urlpatterns = [
    path("releases/", releases.release_list, name="list"),
    path("releases/new/", releases.new, name="new"),
    path("releases/new/file/", releases.findings_file, name="findings_file"),
    path("releases/new/file/<int:pk>/", releases.findings_download, name="findings_download"),
    path("releases/<int:pk>/", releases.release_page, name="release"),
    path("releases/<int:pk>/file/", releases.release_file, name="release_file"),
    path("releases/<int:pk>/methodology/", releases.methodology_file, name="methodology_file"),
    path("releases/<int:pk>/why/", releases.why_file, name="why_file"),
    path("releases/<int:pk>/correct/", corrections.correct, name="correct"),
    path("releases/difference/", differences.difference, name="difference"),
    path("releases/difference/file/", differences.difference_file, name="difference_file"),
    path("clients/", clients.client_list, name="clients"),
    path("clients/new/", clients.edit, name="new_client"),
    path("clients/<int:pk>/", clients.edit, name="edit_client"),
    path("clients/<int:pk>/delete/", clients.delete, name="delete_client"),
    path("webhooks/", webhooks.webhook_list, name="webhooks"),
    path("webhooks/<int:pk>/test/", webhooks.test, name="test_webhook"),
    path("webhooks/<int:pk>/delete/", webhooks.delete, name="delete_webhook"),
    path("webhooks/calls/<int:pk>/again/", webhooks.resend, name="resend_webhook"),
]
