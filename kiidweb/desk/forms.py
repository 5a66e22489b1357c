from collections.abc import Iterable

from django import forms
from django.http import QueryDict

from kiidweb.corpus.fact_wording import wording_of
from kiidweb.corpus.models import Fund
from kiidweb.desk.selectors.facts import CardFact
from kiidweb.review.models import MAX_COMMENT_LENGTH
from kiidweb.taxonomy.selectors import live_taxonomies

LONG_FACTS = {"benchmark", "benchmark_index", "stated_class"}
SHORT_BOX = 20
"""About how many characters fit in a box that is half as wide as the dialog."""


class DeskForm(forms.Form):
    queue = forms.SlugField(required=False)
    taxonomy = forms.ModelChoiceField(live_taxonomies(), required=False)
    fund = forms.ModelChoiceField(Fund.objects.all(), required=False)


class CorrectFactsForm(forms.Form):
    """A box for each fact. It also sends what it first showed, so only the changes are saved."""

    def __init__(self, data: QueryDict | None, *, facts: Iterable[CardFact]) -> None:
        super().__init__(data, label_suffix="")
        self.facts = {f"{fact.attribute.pk}-{fact.share_class}": fact for fact in facts}
        for name, fact in self.facts.items():
            wording = wording_of(fact.attribute.name)
            label = f"{wording.title} of {fact.share_class}" if fact.share_class else wording.title
            is_long = fact.attribute.name in LONG_FACTS or len(fact.text) > SHORT_BOX
            self.fields[name] = forms.CharField(
                label=f"{label} ({wording.unit})" if wording.unit else label,
                # A browser drops the line breaks of a one-line box, which would count as a change.
                initial=" ".join(fact.text.split()),
                show_hidden_initial=True,
                widget=forms.TextInput({"class": "long"} if is_long else {}),
                required=False,
            )

    def changed_facts(self) -> dict[str, CardFact]:
        """By the name of their field."""
        return {name: self.facts[name] for name in self.changed_data}


class ShareForm(forms.Form):
    share = forms.FloatField(min_value=0, max_value=100)


class SavedFilterForm(forms.Form):
    name = forms.CharField(max_length=100)
    query = forms.CharField(max_length=4000, required=False)


class ReplyForm(forms.Form):
    reply = forms.CharField(max_length=MAX_COMMENT_LENGTH, required=False)
