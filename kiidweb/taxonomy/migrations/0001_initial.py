import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Taxonomy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('key', models.CharField(max_length=200, unique=True)),
                ('state', models.CharField(choices=[('staged', 'Staged'), ('live', 'Live'), ('archived', 'Archived')], default='staged', max_length=10)),
                ('version', models.PositiveIntegerField(default=0)),
                ('rules_json', models.TextField(default='{}')),
            ],
            options={
                'verbose_name_plural': 'taxonomies',
                'ordering': ('pk',),
            },
        ),
        migrations.CreateModel(
            name='TaxonomyVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('kind', models.CharField(choices=[('created', 'Created'), ('edit', 'Edit'), ('undo', 'Undo'), ('import', 'Import'), ('archive', 'Archive')], max_length=10)),
                ('rules_json', models.TextField()),
                ('summary', models.TextField()),
                ('why', models.TextField(blank=True)),
                ('at', models.DateTimeField(auto_now_add=True)),
                ('undone', models.BooleanField(default=False)),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('taxonomy', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='taxonomy.taxonomy')),
            ],
            options={
                'ordering': ('-number',),
                'constraints': [models.UniqueConstraint(fields=('taxonomy', 'number'), name='one_version_per_number')],
            },
        ),
    ]
