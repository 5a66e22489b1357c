from typing import Any

from django.db.models import Q
from django.urls import path, reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from classifier.recipes.encoding import EncoderRecipe
from classifier.recipes.registry import RECIPES
from classifier.recipes.settings import configure
from kiidweb.accounts.access import requires, signed_in, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.rest import validated
from kiidweb.jobs.api import JobSerializer, accepted, result_or_accepted
from kiidweb.jobs.services import enqueue
from kiidweb.runs.models import Fit, Run
from kiidweb.runs.services.activation import unpin
from kiidweb.runs.services.estimates import request_estimate
from kiidweb.runs.services.runs import activate_run, start_run
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies

MAX_POLICY_LENGTH = 200_000


class FitSerializer(serializers.ModelSerializer[Fit]):
    taxonomy = serializers.CharField(source="taxonomy.name")
    note = serializers.CharField()

    class Meta:
        model = Fit
        fields = (
            "taxonomy",
            "taxonomy_version",
            "trained",
            "is_active",
            "is_pinned",
            "note",
            "classes",
            "scores",
        )


class RunSerializer(serializers.ModelSerializer[Run]):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Run
        fields: tuple[str, ...] = (
            *("id", "recipe", "options", "automatic", "origin", "job"),
            *("created_at", "finished_at", "seconds", "funds"),
        )


class WholeRunSerializer(RunSerializer):
    fits = FitSerializer(many=True)

    class Meta(RunSerializer.Meta):
        fields = (*RunSerializer.Meta.fields, "fits", "details", "hardware", "libraries")


class TaxonomyNamesSerializer(serializers.Serializer[Any]):
    taxonomies = serializers.ListField(
        child=serializers.CharField(max_length=200),
        required=False,
        allow_empty=False,
        max_length=200,
        help_text="The taxonomies' names. If left out, all taxonomies.",
    )


class ActivationSerializer(TaxonomyNamesSerializer):
    pin = serializers.BooleanField(
        default=True, help_text="If false, the model keeps being retrained as labels change."
    )


class NewRunSerializer(TaxonomyNamesSerializer):
    recipe = serializers.ChoiceField(list(RECIPES), default="best")
    options = serializers.DictField(default=dict, help_text='Such as {"minutes": 10}.')


class PostedTextSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=1000, allow_blank=True, default="")
    policy = serializers.CharField(max_length=MAX_POLICY_LENGTH)


class RunnerUpSerializer(serializers.Serializer[Any]):
    suggested = serializers.CharField()
    confidence = serializers.FloatField()


class VerdictSerializer(RunnerUpSerializer):
    suggested = serializers.CharField(allow_null=True)
    applies = serializers.BooleanField(
        help_text="False if the taxonomy does not apply to this text. A rule then gives the class."
    )
    sure_of_parent = serializers.CharField(
        allow_null=True,
        help_text=(
            "The parent class, if the model is sure of it and unsure only between its children."
        ),
    )
    weak = serializers.BooleanField(help_text="Too unsure to be confirmed without a second look.")
    from_definition = serializers.BooleanField(
        help_text=(
            "True if the class has too few labels, so that the suggestion comes from its "
            "definition and any invented samples."
        )
    )
    source = serializers.CharField(help_text="`model` or `definition`.")  # type: ignore[assignment]
    evidence = serializers.ListField(
        child=serializers.CharField(), help_text="The sentence that states the class, if any."
    )
    why = serializers.CharField(
        allow_null=True, help_text="The rule or the category that gives the class, if one does."
    )
    from_name = serializers.BooleanField(
        help_text="True if the fund's name decided the class, so there is no quote."
    )
    from_silence = serializers.BooleanField(
        help_text=(
            "True if the class was chosen because the text mentions no other, so there is no quote."
        )
    )
    runners_up = RunnerUpSerializer(many=True)


class ClassifiedSerializer(serializers.Serializer[Any]):
    language = serializers.CharField(allow_blank=True)
    taxonomies = serializers.DictField(child=VerdictSerializer())


@requires(Role.MANAGER, to_change=Role.EXPERT)
class RunViewSet(viewsets.ReadOnlyModelViewSet[Run]):
    """Training runs. While a run is under way, its `details` hold the loss curves so far."""

    queryset = Run.objects.select_related("job")
    filterset_fields = ("recipe", "automatic")

    def get_serializer_class(self) -> type[RunSerializer]:
        return RunSerializer if self.action == "list" else WholeRunSerializer

    @extend_schema(request=NewRunSerializer, responses={202: WholeRunSerializer})
    def create(self, request: Request) -> Response:
        """Start a run. Cancel it through its job."""
        run = start_run(**_asked(request))
        location = reverse("api:run-detail", args=[run.pk])
        return Response(WholeRunSerializer(run).data, status=202, headers={"Location": location})

    @extend_schema(request=NewRunSerializer, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def estimate(self, request: Request) -> Response:
        """Time a short trial. The job's result has `seconds`, `plan` and `hardware`."""
        asked = _asked(request)
        if not isinstance(asked["recipe"], EncoderRecipe):
            raise Refused("That recipe takes seconds, and needs no estimate.")
        return accepted(request_estimate(**asked))

    @extend_schema(request=TaxonomyNamesSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def unpin(self, request: Request, pk: str) -> Response:
        """Let refits and better runs replace this run's models again."""
        names = validated(TaxonomyNamesSerializer, request).get("taxonomies", [])
        run = self.get_object()
        pinned = run.fits.filter(Q(is_pinned=True) | Q(rollouts__pins=True))
        chosen = pinned.filter(taxonomy__in=[*map(get_taxonomy, names)]) if names else pinned
        if not chosen:
            raise Refused(f"{run} is not pinned.")
        for taxonomy in {fit.taxonomy for fit in chosen}:
            unpin(taxonomy=taxonomy)
        return Response(status=204)

    @extend_schema(
        request=ActivationSerializer, responses={202: JobSerializer(many=True)}, filters=False
    )
    @action(detail=True, methods=["post"], pagination_class=None)
    def activate(self, request: Request, pk: str) -> Response:
        """Activate this run's models, whatever their scores.

        They take over when the jobs finish.
        """
        given = validated(ActivationSerializer, request)
        taxonomies = list(dict.fromkeys(map(get_taxonomy, given.get("taxonomies", []))))
        jobs = activate_run(
            run=self.get_object(), taxonomies=taxonomies, by=user_of(request), pin=given["pin"]
        )
        return Response(JobSerializer(jobs, many=True).data, status=202)


@signed_in
class Classify(APIView):
    @extend_schema(
        request=PostedTextSerializer, responses={200: ClassifiedSerializer, 202: JobSerializer}
    )
    def post(self, request: Request) -> Response:
        """Classify one text with the active models. The text is not stored as a fund."""
        text = validated(PostedTextSerializer, request)
        return result_or_accepted(enqueue("runs.classify", by=user_of(request), **text))


def _asked(request: Request) -> dict[str, Any]:
    given = validated(NewRunSerializer, request)
    named = dict.fromkeys(map(get_taxonomy, given.get("taxonomies", [])))
    return {
        "recipe": configure(given["recipe"], given["options"]),
        "taxonomies": list(named or live_taxonomies()),
        "by": user_of(request),
    }


router = SimpleRouter()
router.register("runs", RunViewSet)
urlpatterns = [*router.urls, path("classify/", Classify.as_view(), name="classify")]
