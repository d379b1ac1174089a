"""[web]: the dashboard, the review queue and who may use them."""

from smokewatch.settings.base import Section


class WebSettings(Section):
    pass
