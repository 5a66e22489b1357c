"""Django OAuth Toolkit as an OpenID Connect provider: `python identity_provider.py PORT FOLDER`.

`/sign-in/?claims=JSON` stands for its sign-in page, and the rest is the toolkit's own.
"""

import json
import sys
from pathlib import Path
from wsgiref.simple_server import make_server

import django
from django.conf import settings
from jwcrypto.jwk import JWK

CLIENT, SECRET = "kiidweb", "a-secret-of-the-client"
RETURN = "http://testserver/sign-in/provider/return/"
people, urlpatterns = {}, []


def configure(folder):
    key = JWK.generate(kty="RSA", size=2048).export_to_pem(private_key=True, password=None)
    apps = [f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")]
    settings.configure(
        SECRET_KEY="of the provider",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=[*apps, "oauth2_provider"],
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "sessions", "oauth2_provider"]),
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "db"}},
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
            "SCOPES": dict.fromkeys(["openid", "profile", "email"], ""),
        },
    )
    django.setup()


if __name__ == "__main__":
    configure(Path(sys.argv[2]))

    from django.contrib.auth import login
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    class Validator(OAuth2Validator):
        oidc_claim_scope = None

        def get_additional_claims(self, request):
            return people[request.user.username]

    def sign_in(request):
        claims = json.loads(request.GET["claims"])
        people[claims["sub"]] = claims
        login(request, User.objects.get_or_create(username=claims["sub"])[0])
        return HttpResponse()

    urlpatterns += [path("sign-in/", sign_in), path("", include("oauth2_provider.urls"))]
    call_command("migrate", run_syncdb=True, verbosity=0)
    Application.objects.create(
        client_id=CLIENT,
        client_secret=SECRET,
        redirect_uris=RETURN,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        skip_authorization=True,
    )
    make_server("127.0.0.1", int(sys.argv[1]), get_wsgi_application()).serve_forever()
