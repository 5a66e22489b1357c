from kiidweb.review.models.approvals import Proposal, ReviewPolicy
from kiidweb.review.models.batches import Batch, BatchItem
from kiidweb.review.models.checks import AutoAcceptPolicy, BlindCheck, Sighting
from kiidweb.review.models.desk import (
    MAX_COMMENT_LENGTH,
    Claim,
    Comment,
    DeskAction,
    QueueItem,
    ReviewSettings,
    SavedFilter,
)

__all__ = [
    "MAX_COMMENT_LENGTH",
    "AutoAcceptPolicy",
    "Batch",
    "BatchItem",
    "BlindCheck",
    "Claim",
    "Comment",
    "DeskAction",
    "Proposal",
    "QueueItem",
    "ReviewPolicy",
    "ReviewSettings",
    "SavedFilter",
    "Sighting",
]
