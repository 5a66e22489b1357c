import pytest

from kiidweb.readers.substance import differs_in_substance

AIM = "It invests at least 70% in European shares and at most 30% in bonds rated BBB- or better."
REST = "It is active, with a long-term view. On 31 December 2024 its charges were 1.20% a year."


@pytest.mark.parametrize(
    ("new", "differs"),
    [
        (f"{AIM} {REST}".replace("31 December 2024", "30/06/2025").replace("1.20", "1.35"), False),
        (f"• {AIM.upper()}\n• {REST}".replace("long-term", "longterm").replace("0%", "0 %"), False),
        (f"{REST}\n{AIM}", False),
        (f"{AIM} {REST}".replace("70", "50"), True),
        (f"{AIM} {REST}".replace("70", "#").replace("30%", "70%").replace("#", "30"), True),
        (f"{AIM} {REST}".replace("European", "American"), True),
        (f"{AIM} {REST}".replace("BBB-", "BBB+"), True),
        (f"{AIM} {REST}".replace("It is", "It is not"), True),
    ],
)
def test_dates_costs_and_layout_are_no_change_of_substance(new, differs):
    assert differs_in_substance(f"{AIM} {REST}", new, "en") is differs


def test_a_slip_of_ocr_is_no_change_but_another_figure_is():
    assert not differs_in_substance(AIM, AIM.replace("European", "Furopean"), scanned=True)
    assert differs_in_substance(AIM, AIM.replace("70", "10"), scanned=True)
