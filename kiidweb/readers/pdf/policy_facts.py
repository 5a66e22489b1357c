"""The facts that a policy's own sentences state. The policy may come from a PDF or from a sheet."""

import re

from kiidweb.readers.language import language_of
from kiidweb.readers.pdf.equity import equity_range
from kiidweb.readers.pdf.index_names import standard_name
from kiidweb.readers.pdf.indices import benchmark_in
from kiidweb.readers.pdf.isins import isins_in
from kiidweb.readers.pdf.sentences import Fact, Sentence, agreed, is_denied, sentences_in
from kiidweb.readers.pdf.sfdr import sfdr_article
from kiidweb.readers.pdf.share_classes import hedged_by_policy
from kiidweb.readers.pdf.wordings import Wording, folded, wording_of

LONGEST_CLASS = 9  # words
_VALUE = re.compile(r"""[«"“„] ?([^«»"“”]+?) ?[»"”“]|([^.;(«"“]+)""")


def policy_facts(policy: str, fund: str, wording: Wording, about: str = "") -> dict[str, Fact]:
    """Return the facts that a policy states, by name.

    `about` is what else the document says about the product, such as its legal type.
    """
    sentences = sentences_in(policy)
    product = sentences + sentences_in(about)
    benchmark = benchmark_in(product, fund, wording)
    found = {
        "benchmark": benchmark,
        "benchmark_index": benchmark and benchmark._replace(value=standard_name(benchmark.value)),
        "stated_class": _stated_class(product, wording),
        **_feeder_and_master(product, wording),
        **equity_range(sentences, wording),
    }
    return {name: fact for name, fact in found.items() if fact}


def facts_in_text(policy: str, language: str = "") -> dict[str, Fact]:
    """Return the facts in a policy that came without its PDF, from a sheet or a person."""
    wording = wording_of(language or language_of(policy))
    found = {
        "hedged": hedged_by_policy(policy, wording),
        "sfdr": sfdr_article([(policy, 1)], wording),
    }
    return policy_facts(policy, "", wording) | {name: fact for name, fact in found.items() if fact}


def _stated_class(sentences: list[Sentence], wording: Wording) -> Fact | None:
    """Find the stated classification: a class from an official list, or else the label's value."""
    label = wording.pattern(r"\b<<classification>>(?!\w)(?: \([^)]*\))?(?P<colon> ?:)? ?")
    known = wording.pattern(r"""(?:[^.:]{0,25}\. |\w{1,4} )??[«"“„]? ?\b(<<known_class>>)(?!\w)""")
    no_class = wording.pattern(r"<<none>>\b|.*(?:\d|<<sfdr>>|\b<<article>>)")
    for sentence, following in zip(sentences, [*sentences[1:], Sentence("", "")], strict=False):
        for match in label.finditer(sentence.plain):
            if is_denied(sentence.plain, match.start(), match.end(), wording):
                continue
            text = f"{sentence.text} {following.text}"
            if listed := known.match(f"{sentence.plain} {following.plain}", match.end()):
                quoted = Sentence(text[: max(listed.end(), len(sentence.text))], "")
                return quoted.states(text[listed.start(1) : listed.end(1)])
            is_label = match["colon"] and not sentence.plain[: match.start()].strip("• ")
            if is_label and (value := _VALUE.match(sentence.text, match.end())):
                words = (value[1] or value[2]).strip()
                if len(words.split()) <= LONGEST_CLASS and not no_class.match(folded(words)):
                    return sentence.states(words)
    return None


def _feeder_and_master(sentences: list[Sentence], wording: Wording) -> dict[str, Fact | None]:
    cue = wording.pattern(r"\b<<feeder>>\b")
    mentions = [
        sentence.states(not is_denied(sentence.plain, *match.span(), wording))
        for sentence in sentences
        if (match := cue.search(sentence.plain))
    ]
    # A master fund mentions its feeders, and a feeder says much that its master does not do.
    is_master = wording.pattern(r"\b<<is>> (?:<<determiner>> ?)?<<master_of>>")
    if not mentions or any(is_master.search(sentence.plain) for sentence in sentences):
        return {}
    if not (feeder := next((mention for mention in mentions if mention.value), None)):
        return {"feeder": mentions[0]} if len(mentions) == 1 else {}
    invests = wording.pattern(r"\b(?:<<feeder>>|<<invests>>)")
    masters = (
        sentence.states(isin)
        for sentence in sentences
        if invests.search(sentence.plain)
        for isin in isins_in(sentence.text)
    )
    return {"feeder": feeder, "master_isin": agreed(masters)}
