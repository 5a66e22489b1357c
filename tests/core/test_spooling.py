import pytest

from classifier.parallel import forked_map
from kiidweb.core.spooling import SpooledStrings

POLICIES = ["Société Générale", "", "日本株\n", "bonds"]


def test_spooled_strings_read_like_a_list_even_in_forked_processes():
    spooled = SpooledStrings()
    spooled.extend(POLICIES[:1])
    spooled.extend(POLICIES[1:])
    assert list(spooled) == POLICIES
    assert (spooled[-1], spooled[::2]) == ("bonds", POLICIES[::2])
    assert list(forked_map(spooled.__getitem__, range(4))) == POLICIES
    with pytest.raises(IndexError):
        spooled[4]
