"""A user's open tasks, and the next step for a new installation."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Count
from django.template.defaultfilters import pluralize

from kiidweb.accounts.models import User
from kiidweb.accuracy.selectors import open_samples, to_check, to_settle
from kiidweb.approvals.selectors import to_approve
from kiidweb.augments.models import SampleStatus
from kiidweb.augments.selectors.samples import visible_samples
from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.core.links import link
from kiidweb.corpus.census.current import Census, how_many
from kiidweb.corpus.selectors.proposals import returned_proposals
from kiidweb.dashboards.wording import counted
from kiidweb.desk.selectors import queues
from kiidweb.desk.selectors.overrulings import unread_overrulings
from kiidweb.desk.selectors.questions import unread_answers
from kiidweb.drafts.selectors import due_drafts, obstacle
from kiidweb.review.models import DeskAction
from kiidweb.review.selectors.waiting_counts import lacking_funds
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.transfer.models import QueuedDocument
from kiidweb.transfer.selectors import applied_imports, open_conflicts

RECENT_IMPORTS = 5


class Task(NamedTuple):
    """`words` come after the number: the singular, a comma, and then the plural."""

    number: int
    words: str
    url: str
    note: str = ""

    @property
    def text(self) -> str:
        return pluralize(self.number, self.words)


class SetupStep(NamedTuple):
    text: str
    action: str
    url: str


def analyst_tasks(user: User) -> list[Task]:
    """Return the tasks that have work in them, starting with those that a colleague waits for."""
    tasks = [
        Task(
            returned_proposals(user).count(),
            "change was returned to you,changes were returned to you",
            link("desk:my_work"),
        ),
        Task(
            unread_answers(user).count(),
            "of your questions has been answered,of your questions have been answered",
            link("desk:answers"),
        ),
        Task(
            unread_overrulings(user).count(),
            "label of yours was changed by an expert,labels of yours were changed by an expert",
            link("desk:answers"),
        ),
        Task(
            to_approve(user).count(),
            "change is waiting for your approval,changes are waiting for your approval",
            link("approvals:approvals"),
        ),
        _queue(queues.MINE, user, "fund is assigned to you,funds are assigned to you"),
        _queue(queues.AUDIT, user, "fund needs an audit check,funds need an audit check"),
        *_accuracy_checks(user),
        _queue(queues.SECOND, user, "fund needs a second opinion,funds need a second opinion"),
        _queue(queues.CHANGED, user, "fund has a new policy text,funds have a new policy text"),
        Task(
            QueuedDocument.objects.waiting().count(),
            "document needs a person to read it,documents need a person to read them",
            link("documents:documents"),
        ),
        _queue(queues.FRESH, user, "fund is due for a fresh look,funds are due for a fresh look"),
        _unlabelled(user),
    ]
    return [task for task in tasks if task.number]


def expert_tasks(user: User) -> list[Task]:
    tasks = [
        _queue(queues.EXPERT, user, "fund has a question for you,funds have a question for you"),
        Task(
            sum(bool(obstacle(draft)) for draft in due_drafts()),
            "draft is due but can no longer be applied,drafts are due but can no longer be applied",
            link("drafts:list"),
        ),
        *_conflicts(),
        *_accuracy_disagreements(user),
        _queue(
            queues.CONTRADICTIONS,
            user,
            "fund contradicts a condition,funds contradict a condition",
        ),
        _queue(
            queues.SPLIT,
            user,
            "fund is in a class that was split,funds are in a class that was split",
        ),
        *_samples(),
    ]
    return [task for task in tasks if task.number]


def desk_url(user: User) -> str:
    """The desk, at the funds that are assigned to the user if there are any."""
    return link("desk:desk", queue=queues.MINE.key if queues.MINE.count(user) else None)


def next_step(user: User) -> SetupStep | None:
    """Return what a new team should do next, or None once it has tried every step."""
    if not live_taxonomies().exists():
        text = "Load your methodology, or start from ours. Suggestions then need no labels."
        return (
            SetupStep(text, "Choose a methodology", link("workshop:list"))
            if user.is_expert
            else None
        )
    if not user.is_analyst:
        return None
    if not any(fit.trained for fit in active_fits().values()):
        text = "Suggestions come from the classes’ definitions for now. Each label improves them."
        return SetupStep(text, "Label some funds", desk_url(user))
    if not DeskAction.objects.exists():
        text = "The suggestions are ready. Confirm or correct a few, and the model learns from you."
        return SetupStep(text, "Open the desk", desk_url(user))
    is_untried = user.is_expert and not AutoAcceptPolicy.objects.exists()
    if is_untried and lacking_funds(Census(), list(live_taxonomies())).any():
        text = "See how many funds the model could finish by itself, at an accuracy that you set."
        return SetupStep(text, "Try auto-accept", link("autoaccept:auto_accept"))
    return None


def _queue(queue: queues.ReviewQueue, user: User, words: str) -> Task:
    return Task(queue.count(user), words, link("desk:desk", queue=queue.key))


def _unlabelled(user: User) -> Task:
    """The note accounts for the funds that count as waiting, but that the desk does not offer."""
    task, census = _queue(queues.UNSURE, user, "fund lacks a label,funds lack a label"), Census()
    waiting = census.any_of(map(census.open_in, live_taxonomies())) & census.live
    if (others := how_many(waiting) - task.number) <= 0:
        return task
    return task._replace(
        note=f"Another {counted(others, 'fund')} cannot be labelled yet, because a change awaits "
        "approval or the text does not answer an earlier question."
    )


def _accuracy_checks(user: User) -> Iterator[Task]:
    words = "released class waits for your blind check,released classes wait for your blind check"
    for sample in open_samples():
        yield Task(to_check(sample, user).count(), words, link("accuracy:check", sample.release_id))


def _accuracy_disagreements(user: User) -> Iterator[Task]:
    words = "blind check disagrees with a release,blind checks disagree with a release"
    for sample in open_samples():
        yield Task(len(to_settle(sample, user)), words, link("accuracy:settle", sample.release_id))


def _conflicts() -> Iterator[Task]:
    for batch in applied_imports()[:RECENT_IMPORTS]:
        words = "imported value conflicts with ours,imported values conflict with ours"
        yield Task(open_conflicts(batch).count(), words, batch.get_absolute_url())


def _samples() -> Iterator[Task]:
    pending = visible_samples().filter(status=SampleStatus.PENDING).values_list("batch")
    for batch, count in pending.annotate(Count("pk")).order_by("batch"):
        words = "augmented sample needs approval,augmented samples need approval"
        yield Task(count, words, link("augments:batch", batch))
