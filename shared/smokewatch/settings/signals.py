"""[signals]: when a rise counts as a spike."""

from smokewatch.settings.base import Section


class SignalsSettings(Section):
    pass
