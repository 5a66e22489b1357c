"""The hierarchy of classes: parents and children, and the classes that replace a split one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from kiidweb.core.errors import Refused
from kiidweb.taxonomy.classes import Category, ClassList


@dataclass(frozen=True)
class ClassTree(ClassList):
    def parent_of(self, category: Category) -> Category | None:
        """Return a class's parent, skipping any that was dropped or merged into this class."""
        above = category
        for _ in self.categories:
            if (next_above := self._by_key.get(above.parent or "")) is None:
                break
            above = next_above
            if (end := self.resolve(above.key)) and end.is_live and end != category:
                return end
        return None

    def path(self, category: Category) -> tuple[Category, ...]:
        """Return the classes from the top level down to this one."""
        path = [category]
        while parent := self.parent_of(path[0]):
            if parent in path:
                raise Refused(f"“{parent}” would be under itself.")
            path.insert(0, parent)
        return tuple(path)

    def children(self, parent: Category | None) -> tuple[Category, ...]:
        return tuple(self._children.get(parent.key if parent else "", ()))

    @cached_property
    def outline(self) -> tuple[Category, ...]:
        """The live classes in depth-first order, each followed by the classes under it."""
        place = {category.key: index for index, category in enumerate(self.classes)}
        return tuple(sorted(self.classes, key=lambda c: [place[p.key] for p in self.path(c)]))

    @cached_property
    def choices(self) -> tuple[tuple[Category, str], ...]:
        """The outline, each class with its path in words: "Europe › Italy"."""
        return tuple((c, " › ".join(map(str, self.path(c)))) for c in self.outline)

    @cached_property
    def levels(self) -> int:
        return max((len(self.path(category)) for category in self.classes), default=1)

    def roll_up(self, answer: Category, level: int | None) -> Category:
        """Return the answer's ancestor at a level, where 1 is the top.

        An answer that is already at that level or above it is returned unchanged.
        """
        if (
            not level
            or level >= self.levels
            or all(len(self.path(p)) <= level for p in answer.parts)
        ):
            return answer
        return self.combine(self.path(part)[:level][-1] for part in answer.parts)

    def heirs(self, category: Category) -> tuple[Category, ...]:
        """Return the live classes that a class was split into, or the class itself if not split."""
        if not category.split_into:
            return (category,)
        ends = filter(None, map(self.resolve, category.split_into))
        return tuple(dict.fromkeys(heir for end in ends for heir in self.heirs(end)))

    def is_within(self, answer: Category, category: Category) -> bool:
        """Whether the answer has this class, or one under it."""
        return any(category in self.path(part) for part in answer.parts)

    def matches(self, answer: Category, wanted: Iterable[Category]) -> bool | None:
        """Return whether the answer is one of the wanted classes, or lies under one.

        The result is None if the answer is too broad to tell, as "Europe" is when "Italy" is
        wanted.
        """
        wanted = {each for category in wanted for each in (category, *self.heirs(category))}
        broad = False
        for part in answer.parts:
            inside = [not wanted.isdisjoint(self.path(heir)) for heir in self.heirs(part)]
            if part in wanted or (inside and all(inside)):
                return True
            broad |= any(inside) or any(part in self.path(category) for category in wanted)
        return None if broad else False

    @cached_property
    def _children(self) -> dict[str, list[Category]]:
        children: dict[str, list[Category]] = {}
        for category in self.classes:
            parent = self.parent_of(category)
            children.setdefault(parent.key if parent else "", []).append(category)
        return children
