"""The API's reference page, drawn from its OpenAPI document with no script."""

from typing import Any

from fastapi import APIRouter, Request, Response

from smokewatch_services.web.pages import render

router = APIRouter(include_in_schema=False)


@router.get("/docs")
def api_page(request: Request) -> Response:
    document = request.app.openapi()
    groups: dict[str, list[dict[str, Any]]] = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            group = groups.setdefault(operation.get("tags", ["Other"])[0], [])
            group.append(operation | {"method": method.upper(), "path": path})
    return render(request, "api.html", groups=groups, schemas=document["components"]["schemas"])
