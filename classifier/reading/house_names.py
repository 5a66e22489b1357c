"""Finding the words that name a house, which must not decide a class."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from classifier.dataset import Indices
from classifier.reading.gazetteer import Gazetteer
from classifier.reading.tokens import TOKEN, plain

MOSTLY = 0.8


def house_words(names: Sequence[str], groups: Indices, gazetteer: Gazetteer) -> list[str]:
    """Return the words that start several names, mostly of one house, and are not concepts."""
    anywhere: Counter[str] = Counter()
    leading: dict[str, Counter[int]] = defaultdict(Counter)
    for name, group in zip(names, groups.tolist(), strict=True):
        if words := TOKEN.findall(name.lower()):
            anywhere.update(set(words))
            leading[words[0]][group] += 1
    return sorted(
        {
            plain(word)
            for word, by_group in leading.items()
            if max(by_group.values()) >= max(2, MOSTLY * anywhere[word])
            and not gazetteer.knows(word)
        }
    )
