from django.urls import path

from kiidweb.transfer import views

app_name = "transfer"
urlpatterns = [
    path("imports/", views.import_list, name="list"),
    path("imports/watched/", views.watched_files, name="watched"),
    path("imports/demo/", views.load_demo, name="load_demo"),
    path("imports/<int:pk>/", views.import_page, name="import"),
    path("imports/<int:pk>/sheet/", views.choose_sheet, name="choose_sheet"),
    path("imports/<int:pk>/confirm/", views.confirm, name="confirm"),
    path("imports/<int:pk>/batch/", views.make_batch, name="make_batch"),
    path("imports/<int:pk>/undo/", views.undo, name="undo"),
    path("imports/<int:pk>/discard/", views.discard, name="discard"),
    path("imports/<int:pk>/left-out.csv", views.remarks_file, name="remarks"),
    path("imports/<int:pk>/changes.csv", views.changes_file, name="changes"),
    path("imports/<int:pk>/settle/", views.settle_conflicts, name="settle"),
    path("columns/", views.column_list, name="columns"),
    path("export/", views.export, name="export"),
    path("export/<int:pk>/", views.download, name="download"),
]
