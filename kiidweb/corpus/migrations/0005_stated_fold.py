from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("corpus", "0004_trace_decisions")]

    operations = [migrations.RenameField("fund", "split", "stated_fold")]
