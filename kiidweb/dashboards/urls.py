from django.urls import path

from kiidweb.dashboards.views import answers, comparison, errors, quality, reports, runs, search

app_name = "dashboards"
urlpatterns = [
    path("search/", search.search_page, name="search"),
    path("overview/", quality.overview, name="overview"),
    path("overview/<int:pk>/", quality.taxonomy_page, name="taxonomy"),
    path("overview/decisions/", quality.decision_list, name="decisions"),
    path("overview/answers/", answers.answer_list, name="answers"),
    path("overview/report.<str:extension>", reports.of_team, name="team_report"),
    path("errors/", errors.error_page, name="errors"),
    path("errors/<int:pk>/", errors.give_verdict, name="verdict"),
    path("map/", errors.fund_map, name="map"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/<int:pk>/", runs.run_page, name="run"),
    path("runs/<int:pk>/report.<str:extension>", reports.of_run, name="report"),
    path("runs/<int:pk>/activate/", runs.activate_whole_run, name="activate_run"),
    path("runs/best/", runs.best, name="best"),
    path("runs/fits/<int:pk>/activate/", runs.activate_fit, name="activate"),
    path("runs/taxonomies/<int:pk>/unpin/", runs.unpin_model, name="unpin"),
    path("runs/compare/", comparison.compare, name="compare"),
    path("runs/compare/funds/", comparison.compared_funds, name="compared_funds"),
]
