"""Settings. Whatever differs between installations comes from the environment."""

import json
import os
import secrets
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import environ
from csp.constants import NONE, SELF, UNSAFE_INLINE
from django.utils.functional import lazy
from filelock import FileLock

from classifier.encoders.hub import MINILM, MPNET
from kiidweb.core.installing import guard_imports

guard_imports()


def _setting(name: str, default: Any, read: Callable[[str], Any] = str) -> Any:
    """Read an environment variable. A blank gives the default, and a bad value a one-line error.

    django-environ is not used, as it takes a secret that starts with `$` for a variable's name.
    """
    given = os.environ.get(name, "")
    try:
        return read(given) if given else default
    except ValueError as error:
        raise SystemExit(f"{name} cannot be read: {error}.") from None


PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package, and a checkout beside it.
INSTALLED = (PACKAGE_DIR / "templates").is_dir()
ASSETS_DIR = PACKAGE_DIR if INSTALLED else PACKAGE_DIR.parent

DATA_DIR = Path(
    _setting("KIIDWEB_DATA", "") or (Path.home() / ".kiidweb" if INSTALLED else ASSETS_DIR / "data")
).resolve()
CACHE_DIR = DATA_DIR / "cache"
MEDIA_ROOT = Path(_setting("KIIDWEB_FILES", "") or DATA_DIR / "files")


@cache
def _stored_secret_key() -> str:
    path = DATA_DIR / "secret-key"
    if path.is_file() and (key := path.read_text()):
        return key
    with FileLock(DATA_DIR / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


SECRET_KEY = _setting("KIIDWEB_SECRET_KEY", lazy(_stored_secret_key, str)())
DEBUG = False

# Serving

PUBLIC_URL = _setting("KIIDWEB_URL", "").rstrip("/")
WEB_PROCESSES = _setting("KIIDWEB_WEB_PROCESSES", min(os.cpu_count() or 1, 4), int)
BEHIND_TLS_PROXY = PUBLIC_URL.startswith("https://")
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *_setting("KIIDWEB_HOSTS", "").replace(",", " ").split(),
]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if BEHIND_TLS_PROXY:
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "kiidweb.system",
    "kiidweb.dashboards",
    "kiidweb.documents",
    "kiidweb.accuracy",
    "kiidweb.drafts",
    "kiidweb.releases",
    "kiidweb.transfer",
    "kiidweb.funds",
    "kiidweb.sources",
    "kiidweb.desk",
    "kiidweb.approvals",
    "kiidweb.batches",
    "kiidweb.autoaccept",
    "kiidweb.rulebook",
    "kiidweb.review",
    "kiidweb.terms",
    "kiidweb.workshop",
    "kiidweb.runs",
    "kiidweb.augments",
    "kiidweb.providers",
    "kiidweb.knowledge",
    "kiidweb.corpus",
    "kiidweb.taxonomy",
    "kiidweb.jobs",
    "kiidweb.accounts",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "kiidweb.core.turns.note_saves",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "kiidweb.accounts.access.AccessMiddleware",
    "kiidweb.core.refusals.RefusalMiddleware",
    "kiidweb.core.parameters.KnownParametersMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "kiidweb.urls"
DATA_UPLOAD_MAX_NUMBER_FILES = 2000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 12_000  # An import's form has a field for each column of the file.
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "kiidweb.core.uploads.SpoolingUploadHandler",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.contrib.humanize.templatetags.humanize", "kiidweb.core.formats"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "kiidweb.dashboards.menu.sidebar",
            ],
        },
    }
]

FORM_RENDERER = "kiidweb.core.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [
    ASSETS_DIR / "static",
    ("plotly", str(distribution("plotly").locate_file("plotly/package_data"))),
]
WHITENOISE_USE_FINDERS = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # Plotly styles its charts inline, and draws some parts as images.
        "style-src": [SELF, UNSAFE_INLINE],
        "img-src": [SELF, "data:", "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

TIME_ZONE = _setting("KIIDWEB_TIME_ZONE", "UTC")
LANGUAGE_CODE = "en-gb"

# Data

DATABASES = {
    "default": _setting("DATABASE_URL", None, environ.Env.db_url_config)
    or {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "kiidweb.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        # A writer that takes its lock at the start waits its turn, instead of failing halfway.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = {
    "default": _setting("KIIDWEB_STORAGE", None, json.loads)
    or {"BACKEND": "kiidweb.core.storage.AtomicFileStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Jobs

WATCHED_FOLDER = _setting("KIIDWEB_WATCH", "")
BROKER_URL = _setting("KIIDWEB_BROKER_URL", f"sqla+sqlite:///{DATA_DIR / 'broker.sqlite3'}")
JOB_SILENCE = timedelta(seconds=_setting("KIIDWEB_JOB_SILENCE", 60, float))
"""How long a running job may go without a heartbeat before it is treated as dead."""

# Models

EMBEDDING_MODEL = _setting("KIIDWEB_EMBEDDING_MODEL", MINILM)
TERMS_MODEL = _setting("KIIDWEB_TERMS_MODEL", MPNET)
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Otherwise a fit's idle threads would busy-wait, and take processor time from the desk.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "home"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_USERNAME_CALLABLE = "kiidweb.accounts.selectors.name_to_throttle"
AXES_VERBOSE = False

OIDC_ISSUER = _setting("KIIDWEB_OIDC_ISSUER", "").rstrip("/")
OIDC_CLIENT_ID = _setting("KIIDWEB_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = _setting("KIIDWEB_OIDC_CLIENT_SECRET", "")
OIDC_ROLES = _setting("KIIDWEB_OIDC_ROLES", {}, json.loads)
OIDC_GROUPS_CLAIM = _setting("KIIDWEB_OIDC_GROUPS_CLAIM", "")
OIDC_SCOPES = _setting("KIIDWEB_OIDC_SCOPES", "profile email")
if OIDC_ISSUER:
    # The sign-out form redirects to the provider, which the policy must allow.
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"].append(urljoin(OIDC_ISSUER, "/"))

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "kiidweb.accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    # Roles are enforced before any view runs, by AccessMiddleware.
    "DEFAULT_PERMISSION_CLASSES": [
        "rest_framework.permissions.IsAuthenticated",
        "kiidweb.core.known_fields.KnownFields",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [
        "kiidweb.core.rest.BoundedJSONParser",
        "kiidweb.core.rest.CheckedFormParser",
        "kiidweb.core.rest.CheckedMultiPartParser",
    ],
    "DEFAULT_FILTER_BACKENDS": ["kiidweb.core.rest.FilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "kiidweb.core.rest.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "kiidweb",
    "DESCRIPTION": "Send `Authorization: Token …`. Make a token on your account page.",
    "VERSION": version("kiidweb"),
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {"FormatEnum": "kiidweb.core.tables.FORMATS"},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None, "docExpansion": "none"},
}

# Logs

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "kiidweb.core.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        "kiidweb": {"level": _setting("KIIDWEB_LOG_LEVEL", "").upper() or "WARNING"},
    },
}
