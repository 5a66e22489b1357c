from kiidweb.corpus.models import Fund
from kiidweb.jobs.execution import run_here
from kiidweb.transfer import services
from kiidweb.transfer.models import Import

HEADER = "fund_id,name,company,policy,asset"
BONDS = "Invests in bonds of European governments."
SHARES = "Invests in shares of Asian companies."
THREE_FUNDS = (
    HEADER,
    f"1,Acme Bond,Acme,{BONDS},Bond",
    f"2,Acme Asia,Acme,{SHARES},Equity",
    "3,Zeta World,Zeta,Invests in shares worldwide.,Equity",
)


def counts(result):
    return [result[outcome] for outcome in ("created", "updated", "unchanged", "rejected")]


def fund(code):
    return Fund.every.get(share_classes__code=code)


def undo(result):
    run_here(services.undo(batch=Import.objects.get(pk=result["import"]), by=None, here=True))
