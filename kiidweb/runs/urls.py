from django.urls import path

from kiidweb.runs import views

app_name = "runs"
urlpatterns = [
    path("train/", views.train, name="train"),
    path("train/estimates/<int:pk>/", views.estimate, name="estimate"),
    path("train/runs/<int:pk>/", views.live, name="live"),
]
