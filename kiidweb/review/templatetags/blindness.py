"""A template tag for pages that mention a fund's class, and must hide it in a blind check."""

from django import template

from kiidweb.review.selectors.blind_checks import blind_funds

register = template.Library()
register.simple_tag(blind_funds)
