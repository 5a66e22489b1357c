from django.apps.registry import Apps
from django.db import migrations, models


def date_first_answers(apps: Apps, schema_editor: object) -> None:
    apps.get_model("review", "BlindCheck").objects.update(first_at=models.F("drawn_at"))
    apps.get_model("review", "Comment").objects.exclude(settled_in=None).update(answer_read=True)


class Migration(migrations.Migration):
    dependencies = [("review", "0003_blind_holders_and_answers")]
    operations = [migrations.RunPython(date_first_answers, migrations.RunPython.noop)]
