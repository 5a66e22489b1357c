"""Comments and open questions follow a fund into the one that it is merged with."""

from kiidweb.corpus.models import Regrouping
from kiidweb.corpus.selectors.regroupings import with_absorbed
from kiidweb.review.models import Comment


def follow_regrouping(*, regrouping: Regrouping) -> None:
    """Move comments after a merge or its undo. Each one's desk action has its original fund."""
    home = regrouping.source_id if regrouping.undone else regrouping.target_id
    Comment.objects.filter(desk_action__fund__in=with_absorbed(home)).update(fund=home)
