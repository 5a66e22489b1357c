"""The dates on which OpenAI retires its models, from the list in its Python client."""

import re
from datetime import date
from importlib.metadata import distribution

_NOTICE = re.compile(r'((?:"[^"]+",?\s*)+):\s+Announced\s+shutdown\s+date:\s+(\d{4}-\d\d-\d\d)')


def shutdown_date(model: str) -> date | None:
    # The list is a bare string in the client's source, so it cannot be imported.
    source = distribution("openai").locate_file("openai/types/shared/chat_model.py").read_text()
    days = (day for models, day in _NOTICE.findall(source) if f'"{model}"' in models)
    return next(map(date.fromisoformat, days), None)
