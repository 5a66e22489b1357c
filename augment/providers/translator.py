"""DeepL. Its client waits and tries again by itself when it is limited or gets no answer."""

from dataclasses import dataclass, field
from functools import cached_property

import deepl

from augment.providers.calls import Fault, Meter, Reply, Stopped, Unusable, estimate_tokens

_VARIANTS = {"en": "EN-GB", "pt": "PT-PT"}


@dataclass(frozen=True, kw_only=True)
class DeepL:
    meter: Meter
    key: str = field(repr=False)
    server_url: str = ""
    """Blank for the server that belongs to the key."""

    def translate(self, text: str, language: str) -> str:
        target = _VARIANTS.get(language, language.upper())
        request = {"server": self.server_url or "deepl", "text": text, "target": target}
        return self.meter.call(request, estimate_tokens(text), lambda: self._send(text, target))

    @cached_property
    def _client(self) -> deepl.DeepLClient:
        return deepl.DeepLClient(
            self.key, server_url=self.server_url or None, send_platform_info=False
        )

    def _send(self, text: str, target: str) -> Reply:
        try:
            [result] = self._client.translate_text([text], target_lang=target)  # type: ignore[misc]
        except deepl.DeepLException as error:
            raise _meaning(error.http_status_code) from None
        except (TypeError, ValueError):
            raise Unusable(Fault.MALFORMED) from None
        return Reply(result.text, estimate_tokens(text), "" if result.text else Fault.MALFORMED)


def _meaning(status: int | None) -> Exception:
    if status in (400, 413):
        return Unusable(Fault.REJECTED)
    reasons = {
        None: "cannot be reached, or does not answer in time",
        403: "refused the key",
        429: "is still limiting the rate after several waits",
        456: "says that the quota is used up",
    }
    return Stopped(f"DeepL {reasons.get(status, f'failed with status {status}')}.")
