from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.compiled import compiled_once
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import new_job


def test_a_compiled_query_is_built_once_and_reads_each_calls_own_arguments(user):
    ann, ben, eva = user("analyst", "ann"), user("analyst", "ben"), user("expert", "eva")
    builds = []

    @compiled_once
    def users(ids, role):
        builds.append(role)
        return User.objects.filter(role=role, is_active=True, pk__in=ids).order_by("pk")

    assert users([ann.pk, ben.pk, eva.pk], "analyst") == [ann, ben]
    assert users({ben.pk}, "analyst") == [ben]
    assert users([], "analyst") == users([ann.pk], "' OR '1' = '1") == []
    eva.last_login = timezone.now()
    eva.save()
    [found] = users([eva.pk], "expert")
    assert (found.username, found.last_login, len(builds)) == ("eva", eva.last_login, 1)


def test_a_compiled_query_brings_related_rows_along(user, django_assert_num_queries):
    ann = user("analyst", "ann")
    for by in (ann, None):
        new_job("runs.refresh", {"of": [1]}, by=by).save()
    jobs = compiled_once(lambda: Job.objects.select_related("by").order_by("pk"))
    with django_assert_num_queries(1):
        found = [(job.arguments, job.by and job.by.role) for job in jobs()]
    assert found == [({"of": [1]}, "analyst"), ({"of": [1]}, None)]
