"""Carries out an action for a user who gives each of its questions the first answer."""

from admin_gui.model.consent import NO_CONSENT, ConsentNeeded


def agreed(action, *arguments):
    """Returns what the action returns, once it has no more questions."""
    consent = NO_CONSENT
    while True:
        try:
            return action(*arguments, consent=consent)
        except ConsentNeeded as needed:
            consent = consent.adding(needed.tokens[0])
