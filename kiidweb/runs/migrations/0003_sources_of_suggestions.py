import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('corpus', '0008_room_for_several_classes'),
        ('jobs', '0001_initial'),
        ('runs', '0002_room_for_several_classes'),
        ('taxonomy', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='SuggestionSource',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('model', 'Model'), ('definition', 'Definition'), ('language model', 'Language Model'), ('external', 'External')], max_length=20)),
                ('name', models.CharField(max_length=200)),
                ('changed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('may_be_accepted', models.BooleanField(default=False, help_text='Auto-accept may take its answers, if its own record allows.')),
                ('mapping', models.JSONField(default=dict, help_text="Class keys, by an external value's key.")),
                ('destination', models.TextField(blank=True, help_text='Where an expert agreed to send texts.')),
                ('is_on', models.BooleanField(default=False)),
                ('scope', models.CharField(choices=[('unsure', 'Only where the model is unsure'), ('waiting', 'Every fund that lacks a label')], default='unsure', max_length=10)),
                ('trial_funds', models.PositiveIntegerField(default=0, help_text='Test funds to measure it on.')),
                ('token_cap', models.PositiveBigIntegerField(default=0, help_text='Of all that it ever spends.')),
                ('tokens', models.PositiveBigIntegerField(default=0)),
                ('calls', models.PositiveIntegerField(default=0)),
                ('halted', models.TextField(blank=True, help_text='Why it waits for an expert.')),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('taxonomy', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sources', to='taxonomy.taxonomy')),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
        migrations.CreateModel(
            name='SourceAnswer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('category', models.TextField(blank=True, help_text='A key, UNSTATED, or blank for no class.')),
                ('value', models.TextField(blank=True, db_default='', help_text="An external source's words.")),
                ('quote', models.TextField(blank=True, db_default='')),
                ('fault', models.CharField(blank=True, db_default='', max_length=50)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('document', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.document')),
                ('fund', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.fund')),
                ('share_class', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpus.shareclass')),
                ('source', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='runs.suggestionsource')),
            ],
        ),
        migrations.AddConstraint(
            model_name='suggestionsource',
            constraint=models.UniqueConstraint(fields=('taxonomy', 'kind', 'name'), name='one_source'),
        ),
        migrations.AddConstraint(
            model_name='sourceanswer',
            constraint=models.UniqueConstraint(fields=('source', 'fund'), name='one_answer'),
        ),
    ]
