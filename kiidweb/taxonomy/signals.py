from django.dispatch import Signal

# Sent on commit for every new version, with `taxonomy` and its rules `before` and `after`. The two
# are equal if the taxonomy was only archived or brought back.
rules_changed = Signal()
