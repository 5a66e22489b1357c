from django.urls import path

from kiidweb.desk.views import desk, facts, my_work, questions, queues

app_name = "desk"
urlpatterns = [
    path("review/", desk.page, name="desk"),
    path("review/waiting/", desk.waiting, name="waiting"),
    path("review/cards/", desk.next_cards, name="cards"),
    path("review/effects/", desk.effects, name="effects"),
    path("review/save/", desk.save, name="save"),
    path("review/undo/", desk.undo, name="undo"),
    path("review/hold/", desk.renew_claims, name="hold"),
    path("review/bring-back/", desk.bring_back, name="bring_back"),
    path("review/similar/<int:pk>/", desk.similar, name="similar"),
    path("review/facts/<int:pk>/", facts.correct, name="facts"),
    path("answers/", questions.answers, name="answers"),
    path("answers/<int:pk>/close/", questions.close, name="close_question"),
    path("my-work/", my_work.mine, name="my_work"),
    path("queues/", queues.queues, name="queues"),
    path("queues/second-opinions/", queues.second_opinions, name="second_opinions"),
    path("queues/filters/", queues.save_filter, name="save_filter"),
    path("queues/filters/<int:pk>/remove/", queues.remove_filter, name="remove_filter"),
]
