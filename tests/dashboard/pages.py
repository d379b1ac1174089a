"""Ways to fill a site and to read what its pages say."""

import html
import re
from pathlib import Path

from smokewatch.analytics.upkeep import catch_up
from tests.support import store

EXAMPLES = Path(__file__).parents[2] / "examples"
PAGES = ["/", "/signals", "/signals/topics", "/claims", "/quitting", "/posts", "/model"]


def fill(context, *events):
    store(context, *events)
    catch_up(context)


def get(client, path, status=200, **query):
    response = client.get(path, params=query or None)
    assert response.status_code == status, response.text
    return response.text


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def table(page, id_):
    """The body of the first table after an id, as {first cell: [other cells]}."""
    body = re.search(rf'id="{id_}".*?<tbody>(.*?)</tbody>', page, re.S)[1]
    rows = [re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", row, re.S) for row in body.split("</tr>")]
    return {words(row[0]): [words(cell) for cell in row[1:]] for row in rows if row}


def link(page, id_):
    return html.unescape(re.search(rf'id="{re.escape(id_)}"[^>]* href="([^"]*)"', page)[1])


def downloads(page):
    return [html.unescape(href) for href in re.findall(r'href="(/api/exports/[^"]*)"', page)]
