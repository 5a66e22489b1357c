from django.db import migrations


def end_access(apps, schema_editor):
    apps.get_model("accounts.Token").objects.filter(user__is_active=False).delete()
    apps.get_model("accounts.User").objects.filter(is_active=False).update(generation=1)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_limited_tokens_and_single_sign_on")]

    operations = [migrations.RunPython(end_access, migrations.RunPython.noop)]
