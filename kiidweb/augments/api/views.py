from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from augment.methods import Method
from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.augments.api import serializers as shapes
from kiidweb.augments.models import AugmentBatch, SampleStatus, StoredSample
from kiidweb.augments.selectors.plans import BatchRequest
from kiidweb.augments.selectors.samples import (
    live_batches,
    undecided_and_unflagged,
    visible_samples,
)
from kiidweb.augments.services.batches import (
    delete_batch,
    resume_batch,
    start_batch,
    start_trial,
    switch_batch,
)
from kiidweb.augments.services.decisions import decide_sample, decide_samples, undo_decision
from kiidweb.core.rest import validated
from kiidweb.jobs.api import JobSerializer, accepted
from kiidweb.taxonomy.selectors import get_taxonomy

CHANGED = shapes.AugmentChangedSerializer


def _proposal(given: dict[str, Any]) -> BatchRequest:
    taxonomy = get_taxonomy(given["taxonomy"])
    return BatchRequest(taxonomy, Method(given["method"]), given["budget"], given["seed"])


@requires(Role.EXPERT)
class BatchViewSet(viewsets.ReadOnlyModelViewSet[AugmentBatch]):
    """Batches of extra training samples for rare classes."""

    queryset = live_batches()
    serializer_class = shapes.AugmentBatchSerializer
    filterset_fields = ("method", "switched_on")

    @extend_schema(request=shapes.AugmentProposalSerializer, responses=shapes.AugmentPlanSerializer)
    @action(detail=False, methods=["post"])
    def plan(self, request: Request) -> Response:
        """Preview what a batch would make, send and cost, without starting it."""
        proposal = _proposal(validated(shapes.AugmentProposalSerializer, request))
        return Response(shapes.AugmentPlanSerializer(proposal).data)

    @extend_schema(request=shapes.AugmentOrderSerializer, responses={201: serializer_class})
    def create(self, request: Request) -> Response:
        """Start a batch. Its samples are available when its job is done."""
        given = validated(shapes.AugmentOrderSerializer, request)
        batch = start_batch(
            proposal=_proposal(given),
            token_cap=given["token_cap"],
            seen_destination=given["seen_destination"],
            by=user_of(request),
        )
        return Response(self.get_serializer(batch).data, status=201)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a batch that is switched off."""
        delete_batch(batch=self.get_object())
        return Response(status=204)

    @extend_schema(request=shapes.AugmentCapSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: str) -> Response:
        """Resume a stopped batch.

        Without a token cap, it uses only the replies already paid for.
        """
        batch, given = self.get_object(), validated(shapes.AugmentCapSerializer, request)
        return accepted(resume_batch(batch=batch, **given, by=user_of(request)))

    @extend_schema(request=shapes.AugmentUnflaggedSerializer, responses=CHANGED)
    @action(detail=True, methods=["post"], url_path="approve-unflagged")
    def approve_unflagged(self, request: Request, pk: str) -> Response:
        """Approve the undecided samples that have no flag."""
        batch, given = self.get_object(), validated(shapes.AugmentUnflaggedSerializer, request)
        chosen, by = undecided_and_unflagged(batch.samples.all(), **given), user_of(request)
        count = decide_samples(batch=batch, samples=chosen, status=SampleStatus.APPROVED, by=by)
        return Response({"changed": count})

    @extend_schema(request=shapes.AugmentSelectionSerializer, responses=CHANGED)
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, pk: str) -> Response:
        """Give several of the batch's samples one status."""
        batch, given = self.get_object(), validated(shapes.AugmentSelectionSerializer, request)
        chosen, by = batch.samples.filter(pk__in=given["samples"]), user_of(request)
        count = decide_samples(batch=batch, samples=chosen, status=given["status"], by=by)
        return Response({"changed": count})

    @extend_schema(request=None, responses=CHANGED)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Take back your last decision in this batch."""
        return Response({"changed": undo_decision(batch=self.get_object(), by=user_of(request))})

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def trial(self, request: Request, pk: str) -> Response:
        """Measure whether the batch helps. The result is in the job, and in the batch's `trial`."""
        return accepted(start_trial(batch=self.get_object(), by=user_of(request)))

    @extend_schema(request=shapes.AugmentSwitchSerializer)
    @action(detail=True, methods=["post"])
    def switch(self, request: Request, pk: str) -> Response:
        """Switch the batch on or off.

        Models train on the approved samples of batches that are on.
        """
        batch = self.get_object()
        switch_batch(batch=batch, **validated(shapes.AugmentSwitchSerializer, request))
        return Response(self.get_serializer(batch).data)


@requires(Role.EXPERT)
class SampleViewSet(viewsets.ReadOnlyModelViewSet[StoredSample]):
    """Samples, each with its sources, similarity and flags."""

    queryset = visible_samples().prefetch_related("batch__taxonomy")
    serializer_class = shapes.AugmentSampleSerializer
    filterset_fields = ("batch", "status", "flagged")

    @extend_schema(request=shapes.AugmentDecisionSerializer)
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, pk: str) -> Response:
        """Approve, reject or edit one sample. A stale revision is refused with 409."""
        sample, given = self.get_object(), validated(shapes.AugmentDecisionSerializer, request)
        decide_sample(sample=sample, **given, by=user_of(request))
        return Response(self.get_serializer(sample).data)
