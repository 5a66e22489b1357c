from django.contrib.auth import views as auth
from django.urls import path, reverse_lazy

from kiidweb.accounts import views
from kiidweb.accounts.access import public, signed_in

sign_in = auth.LoginView.as_view(template_name="accounts/sign_in.html")
choose_password = auth.PasswordResetConfirmView.as_view(
    template_name="accounts/invitation.html",
    success_url=reverse_lazy("home"),
    post_reset_login=True,
    post_reset_login_backend=views.PASSWORD_BACKEND,
)

app_name = "accounts"
urlpatterns = [
    path("setup/<str:code>/", views.setup, name="setup"),
    path("sign-in/", public(sign_in), name="sign_in"),
    path("sign-out/", public(auth.LogoutView.as_view()), name="sign_out"),
    path("invitation/<uidb64>/<token>/", public(choose_password), name="invitation"),
    path("account/", views.account, name="account"),
    path("account/password/", signed_in(views.ChangePassword.as_view()), name="password"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
    path("users/", views.users, name="users"),
    path("users/<int:pk>/", views.change_user, name="change_user"),
    path("users/<int:pk>/invite/", views.invite, name="invite"),
]
