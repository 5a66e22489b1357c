"""An expert's edits of classes and conditions."""

from functools import partial

from kiidweb.taxonomy import edits, structure
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.workshop.services import UndoEdit, take_action
from tests.machine.machine import EXPERT
from tests.machine.model import methodology
from tests.machine.model.taxonomies import NOT_APPLICABLE
from tests.machine.operations import operation


def _edit(machine, name, edit, expect, *arguments, kind="edit"):
    taxonomy, by = get_taxonomy(name), machine.users[EXPERT]
    machine.do(
        *(kind, EXPERT, f"{name} {edit}"),
        partial(take_action, taxonomy, edit, seen_version=taxonomy.version, by=by, why=""),
        lambda model: expect(model, *arguments),
    )


def two_classes(machine):
    """Of some taxonomy. Parents, and the class that conditions give, are left as they are."""
    name, taxonomy = machine.choose(machine.model.taxonomies.items())
    free = [key for key in taxonomy.leaves if key != NOT_APPLICABLE]
    one = machine.choose(free)
    return name, one, machine.choose(key for key in free if key != one)


def new_name(machine):
    return f"class{machine.next_action().number}"


@operation(1.5)
def merge_classes(machine):
    name, *classes = two_classes(machine)
    into = machine.choose([classes[0], new_name(machine)])
    edit = edits.Merge(tuple(classes), into)
    _edit(machine, name, edit, methodology.merge_classes, name, classes, into)


@operation(1)
def split_a_class(machine):
    name, key, _ = two_classes(machine)
    parts = tuple(new_name(machine) + letter for letter in "ab")
    _edit(machine, name, structure.Split(key, parts), methodology.split_class, name, key, parts)


@operation(0.5)
def drop_a_class(machine):
    name, key, _ = two_classes(machine)
    _edit(machine, name, edits.Drop((key,)), methodology.drop_class, name, key)


@operation(1)
def bring_a_class_back(machine):
    name, taxonomy = machine.choose(machine.model.taxonomies.items())
    key = machine.choose(key for key in taxonomy.parents if key not in taxonomy.live)
    _edit(machine, name, edits.BringBack(key), methodology.bring_back, name, key)


@operation(0.5)
def rename_a_class(machine):
    (name, key, _), to = two_classes(machine), new_name(machine)
    _edit(machine, name, edits.Rename(key, to), methodology.rename_class, name, key, to)


@operation(1)
def change_a_condition(machine):
    """A taxonomy is ruled by none, or by one before it, so that there is no cycle."""
    names = list(machine.model.taxonomies)
    name = machine.choose(names[1:])
    ruling = machine.choose(["", names[0], *names[: names.index(name)]])
    wanted = tuple(machine.some(machine.model.taxonomies[ruling].live, 3)) if ruling else ()
    otherwise = machine.choose(["", NOT_APPLICABLE, NOT_APPLICABLE]) if ruling else ""
    edit = structure.When({ruling: list(wanted)} if ruling else {}, otherwise)
    _edit(machine, name, edit, methodology.set_condition, name, ruling, wanted, otherwise)


@operation(2)
def undo_an_edit(machine):
    newest = {each.details["taxonomy"]: each.number for each in machine.model.standing("edit")}
    name, number = machine.choose(newest.items())
    _edit(machine, name, UndoEdit(), methodology.undo_edit, number, kind="undo")
