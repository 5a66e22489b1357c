from kiidweb.corpus.models import Fund, ShareClass
from tests.builders import label_of, set_label
from tests.transfer.steps import BONDS, HEADER, SHARES, counts, fund, undo

CLASSES = (
    HEADER,
    f"A,Acme Bond Fund Class A,Acme,{BONDS},Bond",
    f"I,Acme Bond Fund Class I,Acme,{BONDS},",
    f"X,Acme Asia,Acme,{SHARES},Equity",
    f"Y,Zeta Asia,Zeta,{SHARES},Equity",
)


def test_share_classes_are_one_fund_and_each_keeps_its_row(imported, exported):
    result = imported(*CLASSES)
    assert (result["created"], result["new_funds"]) == (4, 3)
    assert (fund("A"), fund("A").name) == (fund("I"), "Acme Bond Fund")
    assert [(row["name"], row["asset"]) for row in exported().values()][:2] == [
        ("Acme Bond Fund Class A", "Bond"),
        ("Acme Bond Fund Class I", "Bond"),
    ]
    assert counts(imported(*CLASSES)) == [0, 0, 4, 0]


def test_a_shared_template_another_house_or_another_label_keeps_funds_apart(imported):
    imported(
        HEADER,
        f"1,Acme 2030 Class A,Acme,{BONDS},Bond",
        f"2,Acme 2035 Class A,Acme,{BONDS},Bond",
        f"3,Acme 2030 Class B,Zeta,{BONDS},Bond",
        f"4,Acme 2030 Class C,Acme,{BONDS},Mixed",
    )
    assert Fund.objects.count() == 4


def test_a_later_share_class_joins_its_fund_unless_its_label_differs(imported):
    imported(*CLASSES)
    result = imported(
        HEADER, f"X2,Acme Asia B,Acme,{SHARES},", f"C,Acme Bond Fund Class C,Acme,{BONDS},Equity"
    )
    assert fund("X2") == fund("X")
    assert (label_of(fund("A"), "asset"), label_of(fund("C"), "asset")) == ("Bond", "Equity")
    undo(result)
    assert (Fund.every.count(), ShareClass.objects.count()) == (3, 4)


def test_one_share_class_brings_the_whole_fund_a_new_version(imported, exported):
    imported(*CLASSES)
    imported("fund_id,policy", "I,This year's text")
    assert exported()["A"]["policy"] == "This year's text"


def test_share_classes_that_come_to_differ_are_split_and_undo_joins_them(imported, exported):
    imported(*CLASSES)
    set_label(fund("A"), "asset", "Equity")
    before, kept = exported(), fund("I")
    lines = ("fund_id,policy", "A,Another text", f"I,{BONDS}")
    result = imported(*lines)
    assert counts(result) == [0, 1, 1, 0]
    assert {code: (row["policy"], row["asset"]) for code, row in exported().items()} == {
        code: ("Another text" if code == "A" else row["policy"], row["asset"])
        for code, row in before.items()
    }
    assert (fund("I"), fund("A").policy.version) == (kept, 2)
    assert fund("A").changed_at
    assert counts(imported(*lines)) == [0, 0, 2, 0]
    undo(result)
    assert (exported(), fund("A"), fund("A").name) == (before, kept, "Acme Bond Fund")
