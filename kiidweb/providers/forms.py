from urllib.parse import urlsplit

from django import forms

from kiidweb.providers.models import Providers


class ProvidersForm(forms.ModelForm):
    class Meta:
        model = Providers
        fields = (
            *("llm_enabled", "llm_url", "llm_model", "deepl_enabled", "deepl_url"),
            *("timeout", "concurrency", "token_cap"),
        )

    def clean_llm_url(self) -> str:
        return _address(self.cleaned_data["llm_url"])

    def clean_deepl_url(self) -> str:
        return self.cleaned_data["deepl_url"] and _address(self.cleaned_data["deepl_url"])


def _address(url: str) -> str:
    """Django's own validator would refuse a bare host name, as in http://llm:8000."""
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or " " in url or not url.isprintable():
        raise forms.ValidationError("Give a whole address that starts with http:// or https://.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise forms.ValidationError("Leave out any key, password or query: this address is shown.")
    return url.rstrip("/")
