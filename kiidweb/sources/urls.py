from django.urls import path

from kiidweb.sources import views

app_name = "sources"
urlpatterns = [
    path("sources/", views.taxonomies, name="list"),
    path("sources/taxonomies/<int:pk>/", views.comparison, name="comparison"),
    path("sources/taxonomies/<int:pk>/language-model/", views.language_model, name="ask"),
    path("sources/<int:pk>/", views.source, name="source"),
    path("sources/<int:pk>/change/", views.change, name="change"),
]
