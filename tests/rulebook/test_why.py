from tests.releases.steps import release, why
from tests.rulebook.steps import correct


def test_the_why_pdf_gives_the_values_that_the_rule_read_in_that_release(ruled, user):
    release("create", "April")
    correct("M", "equity_max", "20", user("analyst"))
    release("create", "May")
    correct("M", "equity_max", "10", user("analyst"))

    reason = "Rule “Few shares”: asset is “Mixed”, Maximum in equities is “{}%”".format
    assert f"Reason {reason(30)}" in why("April", "M")
    assert f"Reason {reason(20)}" in why("May", "M")
    assert f"Reason at that time {reason(30)}" in why("May", "M")
