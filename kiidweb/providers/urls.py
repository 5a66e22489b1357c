from django.urls import path

from kiidweb.providers import views

app_name = "providers"
urlpatterns = [path("augments/providers/", views.settings, name="settings")]
