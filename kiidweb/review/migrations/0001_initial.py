import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('corpus', '0001_initial'),
        ('taxonomy', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Promise',
            fields=[
                ('taxonomy', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to='taxonomy.taxonomy')),
                ('precision', models.FloatField(default=0.98)),
                ('enabled', models.BooleanField(default=False)),
                ('since', models.DateTimeField(help_text='Last switched on. The audit starts there.', null=True)),
                ('paused_at', models.DateTimeField(help_text='When the audit found it broken.', null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Setup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('second_opinion_share', models.FloatField(default=0)),
                ('index_file', models.CharField(blank=True, max_length=100)),
                ('index_digest', models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name='Claim',
            fields=[
                ('fund', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='corpus.fund')),
                ('until', models.DateTimeField()),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='SavedFilter',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True)),
                ('query', models.TextField()),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ('name',),
            },
        ),
        migrations.CreateModel(
            name='Visit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token', models.CharField(max_length=30, unique=True)),
                ('queue', models.CharField(max_length=30)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('aside_until', models.DateTimeField(help_text="Out of this user's queue till then.", null=True)),
                ('text_changed_at', models.DateTimeField(help_text='The new text that it confirmed.', null=True)),
                ('changeset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpus.changeset')),
                ('fund', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.fund')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Comment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.TextField()),
                ('for_expert', models.BooleanField(default=False)),
                ('fund', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='comments', to='corpus.fund')),
                ('taxonomy', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='taxonomy.taxonomy')),
                ('settled_in', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='review.visit')),
                ('visit', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='comments', to='review.visit')),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
        migrations.CreateModel(
            name='Check',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('audit', 'Audit'), ('second', 'Second opinion')], max_length=10)),
                ('drawn_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('suggested', models.CharField(blank=True, max_length=200)),
                ('first', models.CharField(max_length=200)),
                ('second', models.CharField(blank=True, max_length=200)),
                ('fund', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.fund')),
                ('taxonomy', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='checks', to='taxonomy.taxonomy')),
                ('first_visit', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='review.visit')),
                ('second_visit', models.ForeignKey(help_text='Null until it is answered.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='review.visit')),
            ],
        ),
        migrations.CreateModel(
            name='QueueItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('queue', models.CharField(max_length=20)),
                ('position', models.PositiveIntegerField()),
                ('revision', models.PositiveIntegerField()),
                ('reason', models.TextField()),
                ('fund', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.fund')),
                ('taxonomy', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='taxonomy.taxonomy')),
            ],
            options={
                'indexes': [models.Index(fields=['queue', 'position'], name='review_queu_queue_08f23d_idx'), models.Index(fields=['fund', 'queue', 'position'], name='review_queu_fund_id_640135_idx')],
            },
        ),
        migrations.AddIndex(
            model_name='visit',
            index=models.Index(fields=['user', 'queue', 'aside_until'], name='review_visi_user_id_d30730_idx'),
        ),
    ]
