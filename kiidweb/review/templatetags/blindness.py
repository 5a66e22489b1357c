"""For pages that name a fund's class in passing."""

from django import template

from kiidweb.review.selectors.blind_checks import blind_funds

register = template.Library()
register.simple_tag(blind_funds)
