import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Providers',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('llm_enabled', models.BooleanField(default=False, verbose_name='Send policies to a language model')),
                ('llm_url', models.CharField(default='https://api.openai.com/v1', help_text='OpenAI, or any compatible server, such as http://127.0.0.1:8001/v1.', max_length=300, verbose_name='Its address')),
                ('llm_model', models.CharField(default='gpt-6.1-terra', max_length=200, verbose_name='Model')),
                ('timeout', models.PositiveSmallIntegerField(default=120, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(600)], verbose_name='Seconds to wait for a whole reply')),
                ('deepl_enabled', models.BooleanField(default=False, verbose_name='Send policies to DeepL')),
                ('deepl_url', models.CharField(blank=True, help_text='Leave it blank for the server that belongs to your key.', max_length=300, verbose_name="DeepL's address")),
                ('concurrency', models.PositiveSmallIntegerField(default=4, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(32)], verbose_name='Calls at once')),
                ('token_cap', models.PositiveIntegerField(default=500000, help_text='Providers bill by the token, which is about four characters.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000000000)], verbose_name='Most tokens that an expert may allow at a time')),
            ],
            options={
                'verbose_name_plural': 'providers',
            },
        ),
    ]
