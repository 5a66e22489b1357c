from django.urls import path

from kiidweb.augments.views import approval, batches, lab

app_name = "augments"
urlpatterns = [
    path("augments/", lab.taxonomies, name="list"),
    path("augments/taxonomies/<int:pk>/", lab.plan, name="plan"),
    path("augments/samples/<int:pk>/", approval.sample, name="sample"),
    path("augments/<int:pk>/", approval.samples, name="batch"),
    path("augments/<int:pk>/approve/", approval.approve_unflagged, name="approve_unflagged"),
    path("augments/<int:pk>/decide/", approval.decide_selection, name="decide"),
    path("augments/<int:pk>/undo/", approval.undo, name="undo"),
    path("augments/<int:pk>/diagnostics/", batches.diagnostics, name="diagnostics"),
    path("augments/<int:pk>/trial/", batches.trial, name="trial"),
    path("augments/<int:pk>/switch/", batches.switch, name="switch"),
    path("augments/<int:pk>/resume/", batches.resume, name="resume"),
    path("augments/<int:pk>/delete/", batches.delete, name="delete"),
]
