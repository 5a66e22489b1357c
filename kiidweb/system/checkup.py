"""The checks of `kiidweb doctor`. Each says what it found and, if needed, how to fix it."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.urls import reverse

from classifier.encoders import hub
from kiidweb.accounts.single_sign_on import error_in_settings
from kiidweb.core import installing
from kiidweb.core.commands import migrate
from kiidweb.core.logs import SECRETS
from kiidweb.corpus.services.changes import outdated_outcomes
from kiidweb.jobs import broker
from kiidweb.jobs.selectors import live_workers, unserved_queues
from kiidweb.jobs.supervisor import gpus
from kiidweb.providers.models import Providers
from kiidweb.readers.pdf import tesseract
from kiidweb.readers.pdf.wordings import wordings
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.system.health import current_outage

GIGABYTE = 10**9


@dataclass(frozen=True)
class CheckResult:
    status: Literal["ok", "warning", "error"]
    found: str
    remedy: str = ""


def database() -> CheckResult:
    migrate()
    return CheckResult("ok", f"{connection.display_name}, {connection.settings_dict['NAME']}")


def outcomes() -> CheckResult:
    if outdated := outdated_outcomes():
        remedy = "Run `kiidweb doctor --rebuild-outcomes`, and please report this as a bug."
        return CheckResult("error", f"{outdated:,} stored outcomes do not match the labels", remedy)
    return CheckResult("ok", "every stored outcome matches the labels and the methodology")


def message_broker() -> CheckResult:
    with broker.app.connection_for_write() as link:
        broker.prepare()
        link.ensure_connection(max_retries=0)
    return CheckResult("ok", SECRETS.sub("…", settings.BROKER_URL))


def workers() -> CheckResult:
    if queues := unserved_queues():
        remedy = f"Run `kiidweb serve`, or `kiidweb worker --queue {' '.join(queues)}`."
        return CheckResult("warning", f"no worker is running for {', '.join(queues)}", remedy)
    return CheckResult("ok", f"{live_workers().count()} running")


def files() -> CheckResult:
    default_storage.delete(default_storage.save("checkup", ContentFile(b"")))
    weights = {fit.run.weights_file for fit in active_fits().values()}
    if not all(default_storage.exists(name) for name in weights):
        remedy = "Give every machine the same KIIDWEB_FILES or KIIDWEB_STORAGE, or train again."
        return CheckResult("error", "an active model's weights are missing", remedy)
    return CheckResult("ok", "the storage can be written, and holds the active models")


def disk() -> CheckResult:
    if outage := current_outage():
        return CheckResult("error", f"nothing can be written under {settings.DATA_DIR}", outage)
    free = shutil.disk_usage(settings.DATA_DIR).free / GIGABYTE
    found = f"{free:.1f} GB free under {settings.DATA_DIR}"
    if free >= 5:
        return CheckResult("ok", found)
    remedy = f"Free some space. {settings.CACHE_DIR} can be deleted while kiidweb is stopped."
    return CheckResult("warning" if free >= 0.5 else "error", found, remedy)


def device() -> CheckResult:
    if installing.PENDING.exists():
        remedy = "Let `make run` finish. Jobs that need them wait until then."
        return CheckResult("warning", "the encoders' libraries are not installed yet", remedy)
    from classifier.encoders import hardware  # Imports torch.

    if fault := hardware.gpu_fault():
        return CheckResult("warning", "the GPU cannot be used, so models run on the CPU", fault)
    if gpus() and hardware.device().type == "cpu":
        remedy = "Install a build of torch for this machine's CUDA version."
        return CheckResult("warning", "there is a GPU, but torch cannot use it", remedy)
    return CheckResult("ok", hardware.describe())


def encoders_in_use() -> list[str]:
    return sorted({*hub.DEFAULT_ENCODERS, settings.EMBEDDING_MODEL, settings.TERMS_MODEL})


def models() -> CheckResult:
    if absent := [name for name in encoders_in_use() if not hub.on_disk(name)]:
        remedy = "They download at first use. To do it now, run `kiidweb models fetch`."
        return CheckResult("warning", f"not on this machine: {', '.join(absent)}", remedy)
    return CheckResult("ok", "the default encoders are on this machine")


def text_recognition() -> CheckResult:
    installed = tesseract.installed_languages()
    if not installed:
        return CheckResult(
            "warning", "no Tesseract, so scans are not read", tesseract.HOW_TO_INSTALL
        )
    if absent := sorted({each.tesseract for each in wordings().values()} - installed):
        return CheckResult(
            "warning", f"Tesseract lacks {', '.join(absent)}", tesseract.HOW_TO_INSTALL
        )
    return CheckResult("ok", f"Tesseract reads scans in all {len(wordings())} languages")


def language_model() -> CheckResult:
    providers = Providers.load()
    if providers.llm_enabled and (warning := providers.shutdown_warning):
        return CheckResult("warning", warning, "An admin can choose another model under Providers.")
    return CheckResult("ok", providers.llm_destination or "no language model is on")


def single_sign_on() -> CheckResult:
    if not settings.OIDC_ISSUER:
        return CheckResult("ok", "single sign-on is off")
    if fault := error_in_settings():
        return CheckResult("error", "its settings are incomplete", fault)
    from kiidweb.accounts.identity_provider import connected  # Imports Authlib.

    with connected() as provider:
        issuer = provider.load_server_metadata()["issuer"]
    if "{" in issuer:
        remedy = "Put your tenant's id in KIIDWEB_OIDC_ISSUER, in place of common or organizations."
        return CheckResult(
            "error", "the issuer address names no particular Entra ID tenant", remedy
        )
    way_back = reverse("accounts:provider_return")
    if not settings.PUBLIC_URL:
        remedy = f"Set KIIDWEB_URL, and register it with {way_back} at the provider."
        return CheckResult(
            "warning", f"{issuer} answers, but kiidweb's own address is not set", remedy
        )
    return CheckResult(
        "ok", f"{issuer} answers. It must allow the redirect URI {settings.PUBLIC_URL}{way_back}"
    )


# Each check, with the advice to show if it raises an error.
CHECKS: dict[str, tuple[Callable[[], CheckResult], str]] = {
    "database": (database, "Start the database, or correct DATABASE_URL."),
    "outcomes": (outcomes, "Fix the database error first."),
    "broker": (message_broker, "Start Redis, or correct KIIDWEB_BROKER_URL. Jobs wait until then."),
    "workers": (workers, "Fix the database error first."),
    "files": (
        files,
        "Check the database, then the permissions of KIIDWEB_FILES or KIIDWEB_STORAGE.",
    ),
    "disk": (disk, "Check KIIDWEB_DATA."),
    "device": (device, "Install torch again."),
    "models": (models, "Check the permissions of HF_HOME."),
    "ocr": (text_recognition, tesseract.HOW_TO_INSTALL),
    "sign-on": (single_sign_on, "Check KIIDWEB_OIDC_ISSUER, the proxy and the certificates."),
    "provider": (language_model, "Fix the database error first."),
}


def check_up() -> Iterator[tuple[str, CheckResult]]:
    for name, (check, remedy) in CHECKS.items():
        try:
            yield name, check()
        except Exception as error:
            first_line = str(error).partition("\n")[0] or type(error).__name__
            yield name, CheckResult("error", SECRETS.sub("…", first_line), remedy)
