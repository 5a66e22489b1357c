from django.urls import path

from kiidweb.batches import views

app_name = "batches"
urlpatterns = [
    path("batches/", views.batch_list, name="batches"),
    path("batches/new/", views.from_filter, name="new_batch"),
    path("batches/missing-documents/", views.missing, name="missing_documents"),
    path("batches/<int:pk>/", views.page, name="batch"),
    path("batches/<int:pk>/reassign/", views.reassign, name="reassign"),
    path("batches/<int:pk>/change/", views.change, name="change_batch"),
    path("batches/<int:pk>/delete/", views.delete, name="delete_batch"),
]
