from django import forms

from kiidweb.accuracy.services import LARGEST_SIZE, USUAL_SIZE


class DrawForm(forms.Form):
    size = forms.IntegerField(
        label="Size of the sample", min_value=1, max_value=LARGEST_SIZE, initial=USUAL_SIZE
    )
