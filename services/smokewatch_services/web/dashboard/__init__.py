"""The analysts' pages, their downloads, and the report that shares their charts."""

from fastapi import APIRouter

from smokewatch.analytics.entries import claim_series
from smokewatch.analytics.sources import MIN_HISTORY
from smokewatch_services.web.dashboard import api, routes, wording
from smokewatch_services.web.pages import templates

templates.filters.update(wording.FILTERS)
templates.globals.update(min_history=MIN_HISTORY, claim_series=claim_series)

router = APIRouter()
router.include_router(routes.router)
router.include_router(api.router)
