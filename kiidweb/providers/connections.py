"""Opening the providers that an admin has set up. Keys are read here, and go nowhere else.

The clients take a second to import, so that waits until one is opened.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from pydantic import TypeAdapter

from kiidweb.core.errors import Refused
from kiidweb.providers.dialect import Dialect
from kiidweb.providers.faults import DestinationChanged
from kiidweb.providers.meter import Meter, key_of
from kiidweb.providers.models import DEEPL_KEY, LLM_KEY, Providers

if TYPE_CHECKING:
    from kiidweb.providers.llm import LanguageModel
    from kiidweb.providers.translator import DeepL


@dataclass(frozen=True)
class StoredCache:
    """A cache of replies in file storage, which all workers share and backups include."""

    folder: str

    def get(self, key: str, /) -> str | None:
        try:
            with default_storage.open(f"{self.folder}/{key}.json") as file:
                return str(file.read().decode())
        except FileNotFoundError:
            return None

    def __setitem__(self, key: str, text: str, /) -> None:
        default_storage.delete(name := f"{self.folder}/{key}.json")
        default_storage.save(name, ContentFile(text.encode()))


REPLIES, DIALECTS = StoredCache("replies"), StoredCache("dialects")


def check_destination(agreed: str, current: str) -> None:
    """Refuse unless texts would go exactly where the expert was told that they would."""
    if not current:
        raise DestinationChanged("The provider is off, so nothing more is sent to it.")
    if current != agreed:
        raise DestinationChanged(
            f"The provider has changed to {current} since this was planned. Check the plan and "
            "start again."
        )


def language_model(
    providers: Providers, meter: Meter, *, agreed: str | None, relearn: bool = False
) -> "LanguageModel":
    """Return a client that sends only while the saved provider is still the `agreed` one.

    The connection test passes None, which skips that check.
    """
    from kiidweb.providers.llm import LanguageModel

    key, shape = key_of({providers.llm_url: providers.llm_model}), TypeAdapter(Dialect)

    def remember(dialect: Dialect) -> None:
        DIALECTS[key] = shape.dump_json(dialect).decode()

    if relearn:
        remember(Dialect())
    return LanguageModel(
        base_url=providers.llm_url,
        model=providers.llm_model,
        meter=meter,
        key=_key(LLM_KEY),
        timeout=providers.timeout,
        dialect=shape.validate_json(DIALECTS.get(key) or "{}"),
        remember=remember,
        check_allowed=_guard(providers, agreed, lambda saved: saved.llm_destination),
    )


def translator(providers: Providers, meter: Meter, *, agreed: str | None) -> "DeepL":
    from kiidweb.providers.translator import DeepL

    if not (key := _key(DEEPL_KEY)):
        raise Refused(f"DeepL needs a key. Set {DEEPL_KEY} in the environment, and restart.")
    return DeepL(
        meter=meter,
        key=key,
        server_url=providers.deepl_url,
        timeout=providers.timeout,
        check_allowed=_guard(providers, agreed, lambda saved: saved.deepl_destination),
    )


def _guard(
    providers: Providers, agreed: str | None, destination_of: Callable[[Providers], str]
) -> Callable[[], None]:
    """Check the settings that a client is made from, and return the check for each request."""
    if agreed is None:
        return lambda: None
    check_destination(agreed, destination_of(providers))
    return lambda: check_destination(agreed, destination_of(Providers.load()))


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Refused(
            f"{variable} contains a character that cannot be part of a key. Copy the key again."
        )
    return key
