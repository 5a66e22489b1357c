from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("augments", "0001_initial")]

    operations = [migrations.RenameModel("Decision", "SampleDecision")]
