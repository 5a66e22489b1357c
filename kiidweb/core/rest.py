"""What every part of the API shares."""

import json
from collections.abc import Mapping
from typing import IO, Any, TypeVar

from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import FormParser, JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.serializers import Serializer

MAX_JSON_BYTES = 10 * 2**20

S = TypeVar("S", bound=Serializer[Any])


class Pagination(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class FilterBackend(DjangoFilterBackend):
    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        filterset = self.get_filterset(request, queryset, view)
        if filterset is None:
            return queryset
        if not filterset.is_valid():
            # django-filter's own conversion of errors would treat a % in a message as a
            # placeholder.
            raise ValidationError({name: list(said) for name, said in filterset.errors.items()})
        return filterset.qs


class BoundedJSONParser(JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(MAX_JSON_BYTES + 1)
        if len(body) > MAX_JSON_BYTES:
            raise ParseError(f"A JSON body can have at most {MAX_JSON_BYTES // 2**20} MB.")
        try:
            data = json.loads(body, parse_constant=_refuse_constant)
            json.dumps(data, ensure_ascii=False).encode()
            _refuse_null_characters(data)
            return data
        except UnicodeEncodeError:
            raise ParseError("The body contains invalid Unicode: a lone surrogate.") from None
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None


class CheckedFormParser(FormParser):
    def parse(self, *args: Any, **options: Any) -> Any:
        form = super().parse(*args, **options)
        _refuse_null_characters(dict(form.lists()))
        return form


class CheckedMultiPartParser(MultiPartParser):
    def parse(self, *args: Any, **options: Any) -> Any:
        parts = super().parse(*args, **options)
        _refuse_null_characters(dict(parts.data.lists()))
        return parts


def validated(serializer: type[S], request: Request) -> dict[str, Any]:
    """Return the validated body, or raise a 400 that names each field that is wrong."""
    given = serializer(data=request.data)
    given.is_valid(raise_exception=True)
    return given.validated_data


def asked(serializer: type[S], request: Request) -> dict[str, Any]:
    """Return the validated query parameters, or raise a 400 that names each wrong one."""
    given = serializer(data=request.query_params)
    given.is_valid(raise_exception=True)
    return given.validated_data


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")


def _refuse_null_characters(data: object) -> None:
    """Refuse null characters, which PostgreSQL can neither store nor compare."""
    if isinstance(data, str) and "\0" in data:
        raise ParseError("The body contains a null control character. Remove it and try again.")
    if isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            _refuse_null_characters(value)
