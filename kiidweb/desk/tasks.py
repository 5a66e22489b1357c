from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.review.services.blind_checks import drop_lapsed_checks
from kiidweb.review.services.rule_audit import draw_rule_audit
from kiidweb.taxonomy.selectors import live_taxonomies


@job("Update the review queues", queue=JobQueue.SCORING)
def rebuild(progress: Progress) -> None:
    # These bring scikit-learn, which a command that only asks for this job should not wait for.
    from kiidweb.autoaccept.familiarities import refresh_familiarities
    from kiidweb.autoaccept.services.acceptance import reconsider
    from kiidweb.desk.services.neighbours import refresh_index
    from kiidweb.desk.services.rankings import rank_queues

    policies = AutoAcceptPolicy.objects.filter(taxonomy__in=live_taxonomies()).exclude(since=None)
    for done, policy in enumerate(policies):
        progress(0.4 * done / len(policies), "Accepting what is safe")
        reconsider(policy=policy, progress=progress)
    drop_lapsed_checks()
    for taxonomy in live_taxonomies():
        draw_rule_audit(taxonomy=taxonomy)
    progress(0.4, "Finding similar funds")
    if index := refresh_index():
        rank_queues(index=index, progress=progress)
    refresh_familiarities()
