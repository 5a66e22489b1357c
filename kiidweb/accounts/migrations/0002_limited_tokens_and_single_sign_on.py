from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('accounts', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='token',
            name='expires_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='token',
            name='read_only',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='user',
            name='generation',
            field=models.PositiveIntegerField(default=0, help_text='Sessions and invitation links of an earlier one are void.'),
        ),
        migrations.AddField(
            model_name='user',
            name='identity',
            field=models.CharField(blank=True, help_text='With single sign-on: the issuer and the subject.', max_length=600),
        ),
        migrations.AddConstraint(
            model_name='user',
            constraint=models.UniqueConstraint(condition=models.Q(('identity', ''), _negated=True), fields=('identity',), name='one_user_per_identity'),
        ),
    ]
