"""Opening the provider that an admin has set up. Keys are read here, and go nowhere else."""

import os

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from augment.providers.calls import Meter
from augment.providers.llm import LanguageModel
from augment.providers.translator import DeepL
from augment.samples import Method
from kiidweb.augments.models import DEEPL_KEY, LLM_KEY, Providers
from kiidweb.core.errors import Refused


class StoredReplies:
    """Paid replies, where every worker finds them and a backup includes them."""

    def get(self, key: str, /) -> str | None:
        try:
            with default_storage.open(f"replies/{key}.json") as file:
                return file.read().decode()
        except FileNotFoundError:
            return None

    def __setitem__(self, key: str, reply: str, /) -> None:
        default_storage.save(f"replies/{key}.json", ContentFile(reply.encode()))


def connect(providers: Providers, method: Method, meter: Meter) -> LanguageModel | DeepL:
    if not providers.uses_deepl(method):
        return LanguageModel(
            base_url=providers.llm_url,
            model=providers.llm_model,
            meter=meter,
            key=_key(LLM_KEY),
            timeout=providers.timeout,
        )
    if not (key := _key(DEEPL_KEY)):
        raise Refused(f"DeepL needs a key. Set {DEEPL_KEY} in the environment, and restart.")
    return DeepL(meter=meter, key=key, server_url=providers.deepl_url)


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Refused(f"{variable} holds a character that no key has. Copy the key again.")
    return key
