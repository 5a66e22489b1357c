from django.urls import path

from kiidweb.terms import views

app_name = "terms"
urlpatterns = [
    path("glossary/", views.glossary, name="glossary"),
    path("glossary/rank/", views.rank, name="rank"),
    path("glossary/decide/", views.decide, name="decide"),
    path("glossary/undo/", views.undo, name="undo"),
    path("glossary/add/", views.add, name="add"),
    path("glossary/import/", views.import_file, name="import"),
    path("glossary/concepts/", views.concept_list, name="concepts"),
    path("glossary/concepts/edit/", views.edit_concept, name="edit_concept"),
    path("glossary/model/", views.model, name="model"),
]
