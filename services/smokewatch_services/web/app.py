"""Puts the application together."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from smokewatch.errors import Unavailable, UserError
from smokewatch.work import Context
from smokewatch_services.web import (
    alerts_api,
    api_page,
    dashboard,
    labelling,
    posts_api,
    review,
    sign_in,
)
from smokewatch_services.web.failures import Problem, explain
from smokewatch_services.web.gate import Gate, check_csrf
from smokewatch_services.web.pages import HERE, count_waiting


def create_app(context: Context) -> FastAPI:
    app = FastAPI(
        title="smokewatch",
        version=version("smokewatch"),
        # FastAPI's own pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # A trace would record addresses and exceptions, which hold tokens and posts.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        # The gate checks tokens; HTTPBearer only tells OpenAPI's readers to send one.
        dependencies=[
            Depends(check_csrf),
            Depends(HTTPBearer(auto_error=False)),
            Depends(count_waiting),
        ],
        responses={"4XX": {"model": Problem}},
        exception_handlers=dict.fromkeys(
            (HTTPException, RequestValidationError, UserError, Unavailable), explain
        ),
    )
    app.state.context = context
    app.state.judge = posts_api.Judge(context)
    app.add_middleware(Gate, context=context)

    for module in (sign_in, dashboard, review, labelling, alerts_api, posts_api, api_page):
        app.include_router(module.router)
    app.mount("/static/dashboard", StaticFiles(directory=HERE / "dashboard" / "static"))
    app.mount("/static", StaticFiles(directory=HERE / "static"))
    return app
