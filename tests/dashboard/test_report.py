import gzip
import json
import re

import pytest

from smokewatch.analytics.filters import Filters
from smokewatch.errors import UserError
from smokewatch_services.web.dashboard.report import write_report
from tests.analytics.streams import steady
from tests.dashboard.pages import EXAMPLES, fill, table, words
from tests.support import classified, export, json_lines, smokewatch

MEASURED = {"head": "category", "measure": "accuracy", "value": 0.625, "posts": 8}
MEASURED |= {"data": "Test posts", "labelled_by": "a model", "model_version": "model-1"}


def test_the_report_stands_alone_and_holds_no_post_or_author(example_site, browser, tmp_path):
    folder, file = example_site.context.settings.data_dir, tmp_path / "report.html"
    smokewatch("report", "--data-dir", folder, "--start", "2026-03-09", "-o", file)
    report = file.read_text(encoding="utf-8")
    text = words(report)
    assert "9 Mar 2026 to 12 Apr 2026" in text
    assert all(part in text for part in ("Talk is not prevalence", "Method", "measured accuracy"))
    assert "Product: hookah" in text
    assert not re.search(r"<script|<link|<img|\bhref=|\bsrc=|@import|url\([^#]", report)

    posts = json_lines(gzip.decompress((EXAMPLES / "posts.jsonl.gz").read_bytes()).decode())
    personal = {post["text"][:30] for post in posts} | {"example_", "frostlings"}
    personal |= {row["author"] for row in export("authors", folder)}
    assert [one for one in personal if one in text] == []

    page, requests = browser.new_page(java_script_enabled=False), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    assert page.locator("#categories .plot").bounding_box()["height"] > 150
    assert page.locator("#categories .columns .s1").bounding_box()["width"] > 500
    assert requests == [file.as_uri()]
    page.close()


def test_accuracy_comes_from_the_models_folder(make_context, tmp_path):
    context = make_context(model=tmp_path)
    fill(context, *steady([0]))
    assert "Not measured" in write_report(context, Filters())

    (tmp_path / "accuracy.json").write_text(json.dumps([MEASURED]), encoding="utf-8")
    report = write_report(context, Filters())
    assert table(report, "accuracy") == {
        "Category": ["accuracy", "62.5%", "Test posts (8 posts, labelled by a model)"]
    }
    assert "another model" not in report

    fill(context, *steady([1], model_version="model-1+3"), *steady([1], model_version="model-2"))
    assert "another model (model-2)" in write_report(context, Filters())


def test_undated_posts_can_be_reported_but_an_empty_period_cannot(make_context):
    context = make_context()
    fill(context, classified(1, None))
    report = write_report(context, Filters())
    assert "1 post without a date" in words(report)
    assert table(report, "category-totals") == {"Personal": ["", "1"]}
    fill(context, classified(2))
    with pytest.raises(UserError, match="Posts are dated 2 Mar 2026"):
        write_report(context, Filters.parse({"start": "2027-01-01"}))
