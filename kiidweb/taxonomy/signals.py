from django.dispatch import Signal

# Sent on commit for every new version, with `taxonomy` and its rules `before` and `after`. The two
# are equal when only its state changed.
rules_changed = Signal()
