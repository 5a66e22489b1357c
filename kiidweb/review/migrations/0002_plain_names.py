from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("review", "0001_initial")]

    operations = [
        migrations.RenameIndex("Visit", "set_aside_by_user", "review_visi_user_id_d30730_idx"),
        migrations.RenameModel("Visit", "DeskAction"),
        migrations.RenameModel("Check", "BlindCheck"),
        migrations.RenameModel("Promise", "AutoAcceptPolicy"),
        migrations.RenameModel("Setup", "ReviewSettings"),
        migrations.RenameField("Comment", "visit", "desk_action"),
        migrations.RenameField("BlindCheck", "first_visit", "first_action"),
        migrations.RenameField("BlindCheck", "second_visit", "second_action"),
    ]
