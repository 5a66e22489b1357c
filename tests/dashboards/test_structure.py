from django.urls import reverse

from kiidweb.review.filters import funds_matching
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.taxonomy.structure import AllowSeveral, SetParent, Split
from tests.builders import add_funds, demo_rows, edit, run_jobs


def test_dashboards_roll_up_and_take_several_classes_and_a_split(db, signed_in):
    add_funds(
        {key: row[key] for key in ("name", "company", "policy", "Region")}
        | {"themes": row["Region"] and f"{row['Asset class']}; {row['Credit quality']}"}
        for row in demo_rows()
    )
    edit("Region", SetParent(("Europe", "North America"), "West"))
    edit("themes", AllowSeveral())
    run_jobs(skip=["runs.definitions.suggest"])
    edit("Region", Split("Asia-Pacific", ("Japan", "China")))
    client, region, themes = signed_in("analyst"), get_taxonomy("Region"), get_taxonomy("themes")
    pages = {
        t: client.get(reverse("dashboards:taxonomy", args=[t.pk])).context for t in (region, themes)
    }

    rows = {row.category.name: row for row in pages[region]["level_rows"]}
    assert rows["West"].funds == 51 + 45 == funds_matching("has=Region:West").count()
    assert "Europe" not in rows
    leaves = [c for c in pages[region]["classes"] if c.name in ("Europe", "North America")]
    assert rows["West"].tested == sum(leaf.support for leaf in leaves)
    assert rows["West"].right >= sum(leaf.right for leaf in leaves)

    equity = next(c for c in pages[themes]["classes"] if c.name == "Equity")
    errors = client.get(pages[themes]["grade"].url_of(truth="equity")).context
    assert len(errors["board"].funds) == equity.support
    for taxonomy in (region, themes):
        for page in ("errors", "map"):
            assert (
                client.get(reverse(f"dashboards:{page}"), {"taxonomy": taxonomy.pk}).status_code
                == 200
            )
