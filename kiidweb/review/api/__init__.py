from rest_framework.routers import SimpleRouter

from kiidweb.review.api.approvals import PolicyViewSet, ProposalViewSet
from kiidweb.review.api.batches import BatchViewSet
from kiidweb.review.api.queues import CommentViewSet, QueueViewSet

router = SimpleRouter()
router.register("queues", QueueViewSet, basename="queue")
router.register("comments", CommentViewSet, basename="comment")
router.register("batches", BatchViewSet, basename="batch")
router.register("proposals", ProposalViewSet, basename="proposal")
router.register("review-rules", PolicyViewSet, basename="review-rule")
urlpatterns = router.urls
