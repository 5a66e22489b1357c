from django.urls import path

from kiidweb.review.views import auto_accept, desk, questions, queues

app_name = "review"
urlpatterns = [
    path("review/", desk.page, name="desk"),
    path("review/waiting/", desk.waiting, name="waiting"),
    path("review/deal/", desk.deal, name="deal"),
    path("review/save/", desk.save, name="save"),
    path("review/undo/", desk.undo, name="undo"),
    path("review/hold/", desk.keep, name="hold"),
    path("review/bring-back/", desk.bring_back, name="bring_back"),
    path("review/similar/<int:pk>/", desk.similar, name="similar"),
    path("answers/", questions.answers, name="answers"),
    path("queues/", queues.queues, name="queues"),
    path("queues/second-opinions/", queues.second_opinions, name="second_opinions"),
    path("queues/filters/", queues.save_filter, name="save_filter"),
    path("queues/filters/<int:pk>/remove/", queues.remove_filter, name="remove_filter"),
    path("auto-accept/", auto_accept.promises, name="auto_accept"),
    path("auto-accept/forecast/", auto_accept.funds_cleared, name="forecast"),
    path("auto-accept/all/", auto_accept.switch_all_on, name="set_all_promises"),
    path("auto-accept/<int:pk>/", auto_accept.switch, name="set_promise"),
    path("auto-accept/<int:pk>/preview/", auto_accept.preview, name="preview"),
    path("auto-accept/<int:pk>/withdraw/", auto_accept.withdraw, name="withdraw"),
    path("auto-accept/<int:pk>/withdraw/undo/", auto_accept.restore, name="undo_withdrawal"),
]
