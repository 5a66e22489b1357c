
import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('corpus', '0004_trace_decisions'),
        ('review', '0002_plain_names'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='autoacceptpolicy',
            name='enabled_before_withdrawal',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='blindcheck',
            name='first_at',
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name='blindcheck',
            name='holder',
            field=models.ForeignKey(help_text="Whoever was dealt it last. Every page hides the fund's classes from them.", null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='claim',
            name='tabs',
            field=models.TextField(default='', help_text='The browser tabs that show it, each as `[id]`.'),
        ),
        migrations.AddField(
            model_name='comment',
            name='answer',
            field=models.TextField(blank=True, help_text='The label that settled a question.'),
        ),
        migrations.AddField(
            model_name='comment',
            name='answer_read',
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name='Sighting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('fund', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.fund')),
                ('user', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('user', 'fund'), name='one_sighting')],
            },
        ),
    ]
