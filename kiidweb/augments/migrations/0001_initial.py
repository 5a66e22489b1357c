import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('jobs', '0001_initial'),
        ('taxonomy', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Providers',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('llm_enabled', models.BooleanField(default=False, verbose_name='Send policies to a language model')),
                ('llm_url', models.CharField(default='https://api.openai.com/v1', help_text='OpenAI, or any compatible server, such as http://127.0.0.1:8001/v1.', max_length=300, verbose_name='Its address')),
                ('llm_model', models.CharField(default='gpt-4o', max_length=200, verbose_name='Model')),
                ('timeout', models.PositiveSmallIntegerField(default=120, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(600)], verbose_name='Seconds to wait for a reply')),
                ('deepl_enabled', models.BooleanField(default=False, verbose_name='Send policies to DeepL')),
                ('deepl_url', models.CharField(blank=True, help_text='Leave it blank for the server that belongs to your key.', max_length=300, verbose_name="DeepL's address")),
                ('concurrency', models.PositiveSmallIntegerField(default=4, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(32)], verbose_name='Calls at once')),
                ('token_cap', models.PositiveIntegerField(default=500000, help_text='DeepL bills characters: four count as one token.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000000000)], verbose_name='Most tokens for one batch')),
            ],
            options={
                'verbose_name_plural': 'providers',
            },
        ),
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('method', models.CharField(choices=[('sta+aeda', 'STA + AEDA'), ('aeda', 'AEDA'), ('eda', 'EDA'), ('sta', 'STA'), ('aeda+eda', 'AEDA + EDA'), ('backtranslation', 'Back-translation'), ('gpt1', 'GPT 1→1'), ('gpt2', 'GPT 4→2')], max_length=20)),
                ('seed', models.PositiveIntegerField()),
                ('budget', models.PositiveSmallIntegerField(help_text='The most paraphrases per real fund.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('ready', models.BooleanField(default=False)),
                ('switched_on', models.BooleanField(default=False)),
                ('destination', models.TextField(blank=True, help_text='Where policies were sent, if anywhere.')),
                ('token_cap', models.PositiveIntegerField(help_text='Without one, no call is made.', null=True)),
                ('tokens', models.PositiveBigIntegerField(default=0)),
                ('calls', models.PositiveIntegerField(default=0)),
                ('planned', models.PositiveIntegerField(help_text='How many samples the plan asked for.')),
                ('faults', models.JSONField(default=dict, help_text='Discarded replies, counted by reason.')),
                ('roles', models.JSONField(default=dict, help_text="STA's word roles, by class.")),
                ('diagnostics', models.JSONField(default=dict)),
                ('projection', models.JSONField(default=dict)),
                ('trial', models.JSONField(default=dict)),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('taxonomy', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='batches', to='taxonomy.taxonomy')),
                ('trial_job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
            ],
            options={
                'verbose_name_plural': 'batches',
                'ordering': ('-pk',),
            },
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(choices=[('pending', 'To decide'), ('approved', 'Approved'), ('rejected', 'Rejected')], max_length=10)),
                ('before', models.JSONField(help_text="Each sample's id, status and revision.")),
                ('text_before', models.TextField(blank=True, help_text='Only for an edit.')),
                ('at', models.DateTimeField(auto_now_add=True)),
                ('undone', models.BooleanField(default=False)),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='decisions', to='augments.batch')),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ('-pk',),
            },
        ),
        migrations.CreateModel(
            name='Sample',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('category', models.CharField(max_length=200)),
                ('sources', models.JSONField(help_text='Pairs of fund id and document id, the nearest first.')),
                ('method', models.CharField(choices=[('sta+aeda', 'STA + AEDA'), ('aeda', 'AEDA'), ('eda', 'EDA'), ('sta', 'STA'), ('aeda+eda', 'AEDA + EDA'), ('backtranslation', 'Back-translation'), ('gpt1', 'GPT 1→1'), ('gpt2', 'GPT 4→2')], max_length=20)),
                ('operation', models.CharField(blank=True, max_length=30)),
                ('text', models.TextField()),
                ('generated', models.TextField(help_text='The text before any edit.')),
                ('similarity', models.FloatField(help_text='Null until an edit has been measured.', null=True)),
                ('flags', models.JSONField(default=dict, help_text='Each flag with its reason.')),
                ('flagged', models.BooleanField(default=False)),
                ('point', models.JSONField(default=list, help_text="Its place on the batch's map.")),
                ('status', models.CharField(choices=[('pending', 'To decide'), ('approved', 'Approved'), ('rejected', 'Rejected')], default='pending', max_length=10)),
                ('revision', models.PositiveBigIntegerField(default=0, help_text='The id of its last decision.')),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='samples', to='augments.batch')),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
    ]
