"""Translating texts with DeepL."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import deepl
import requests
from anyio import to_thread

from kiidweb.providers.faults import Busy, Declined, Fault, Unusable, failure_of
from kiidweb.providers.meter import Meter, Reply
from kiidweb.providers.prompts import estimate_tokens

_TARGETS = {"en": "EN-GB", "pt": "PT-PT", "no": "NB"}


@dataclass(frozen=True, kw_only=True)
class DeepL:
    meter: Meter
    key: str = field(repr=False)
    server_url: str = ""
    """If blank, DeepL's free or paid server is chosen from the key."""
    timeout: float = 60
    check_allowed: Callable[[], None] = lambda: None

    async def translate(self, text: str, language: str) -> str:
        target = _TARGETS.get(language, language.upper())
        request = {"server": self.server_url or "deepl", "text": text, "target": target}
        send = partial(to_thread.run_sync, self._send, text, target, abandon_on_cancel=True)
        fetch = partial(self.meter.pay, max(1, estimate_tokens(text)), send, deadline=self.timeout)
        return await self.meter.once(request, fetch)

    async def aclose(self) -> None:
        self._client.close()

    @cached_property
    def _client(self) -> deepl.DeepLClient:
        # The meter handles retries, because it must count each attempt.
        deepl.http_client.max_network_retries = 0
        deepl.http_client.min_connection_timeout = self.timeout
        return deepl.DeepLClient(
            self.key, server_url=self.server_url or None, send_platform_info=False
        )

    def _send(self, text: str, target: str) -> Reply:
        try:
            [result] = self._client.translate_text([text], target_lang=target)  # type: ignore[misc]
        except deepl.DeepLException as error:
            if error.http_status_code:
                raise failure_of("DeepL", error.http_status_code) from None
            if isinstance(error.__cause__, requests.ConnectionError):
                raise Declined(Busy("DeepL cannot be reached.")) from None
            raise Unusable(Fault.TIMED_OUT) from None
        except (AttributeError, TypeError, ValueError):
            raise Unusable(Fault.MALFORMED) from None
        return Reply(result.text, estimate_tokens(text), "" if result.text else Fault.MALFORMED)
