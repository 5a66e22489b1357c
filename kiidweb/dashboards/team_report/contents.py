"""What the report says, from the figures that the overview shows."""

from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from kiidweb.accuracy.selectors import Accuracy, latest_accuracy
from kiidweb.core.formats import percent
from kiidweb.core.tables import Percentage
from kiidweb.dashboards.selectors.attention import Concern
from kiidweb.dashboards.selectors.coverage import share_done
from kiidweb.dashboards.selectors.headlines import Headline, headlines_of
from kiidweb.dashboards.selectors.overview import Overview
from kiidweb.dashboards.team_report import sections
from kiidweb.dashboards.team_report.sections import Section
from kiidweb.dashboards.wording import counted, long_date


@dataclass(frozen=True)
class TeamReport:
    overview: Overview
    author: str
    title = "Fund classification report"

    @property
    def byline(self) -> str:
        return f"{long_date(timezone.localdate())} · Prepared by {self.author}"

    @cached_property
    def headlines(self) -> list[Headline]:
        return [self._funds(), *headlines_of(self.overview), self._delivery_accuracy()]

    @property
    def concerns(self) -> list[Concern]:
        return self.overview.concerns

    @cached_property
    def quality(self) -> Section:
        return sections.quality(self.overview.rows)

    @cached_property
    def coverage(self) -> Section:
        return sections.coverage(self.overview.rows)

    @cached_property
    def deciders(self) -> Section:
        return sections.deciders(self.overview.totals.decisions_by_month)

    @cached_property
    def accuracy(self) -> Accuracy | None:
        return latest_accuracy()

    @cached_property
    def further_sections(self) -> list[Section]:
        """The sections that have no chart."""
        found = [sections.audit(self.overview.audits)]
        if release := self.overview.release:
            found += [sections.latest_release(release), sections.changes(release)]
        if self.accuracy:
            found.append(sections.delivered_accuracy(self.accuracy))
        return found

    def _funds(self) -> Headline:
        overview = self.overview
        done = percent(share_done(overview.classified, overview.funds), 1)
        taxonomies = counted(len(overview.rows), "taxonomy,taxonomies")
        detail = (
            f"{counted(overview.classified, 'is,are')} fully classified ({done}), in {taxonomies}."
        )
        return Headline("Funds", overview.funds, detail, url="")

    def _delivery_accuracy(self) -> Headline:
        title = "Accuracy of the delivery"
        if not self.accuracy or (overall := self.accuracy.overall).share is None:
            detail = "No release has had a sample of its funds checked yet."
            return Headline(title, "Not measured", detail, url="")
        detail = (
            f"In a blind check of {counted(overall.judged, 'class,classes')} of release "
            f"{self.accuracy.sample.release}. The likely range is {percent(overall.low, 1)} to "
            f"{percent(overall.high, 1)}."
        )
        return Headline(title, Percentage(overall.share), detail, url="")
