from django.db import migrations

MOVED = ("Edit", "Remark", "Import")


class Migration(migrations.Migration):
    dependencies = [("corpus", "0001_initial")]

    operations = [
        *(migrations.AlterModelTable(name, f"transfer_{name.lower()}") for name in MOVED),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel(name) for name in MOVED]
        ),
    ]
