"""The analyst's pages in Chromium. `open_page` fails a test on any console or policy error."""

import csv

import pytest
from playwright.sync_api import expect

from smokewatch.analytics.upkeep import catch_up
from smokewatch.current_lexicon import CurrentLexicon
from tests.analytics.streams import claim, posts, steady
from tests.dashboard.pages import PAGES, fill
from tests.support import classified
from tests.web.test_browser import MARKUP, tick

PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"
LABELS_COLLIDE = """() => [...document.querySelectorAll(".plot")].some((plot) => {
  const boxes = [...plot.querySelectorAll("g text")].map((text) => text.getBoundingClientRect());
  return boxes.filter((box) => box.width).some((box, n, all) => n && box.left < all[n - 1].right);
})"""


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_every_page_fits_the_screen(example_site, open_page, screen):
    page = open_page(example_site, "analyst", **screen)
    for path in PAGES:
        assert page.goto(path).status == 200
        expect(page.locator("#figures h2").first).to_be_visible()
        assert not page.evaluate(OVERFLOWS), path
        assert not page.evaluate(LABELS_COLLIDE), path


def test_from_a_filter_to_a_signals_posts_and_a_download(example_site, open_page):
    page = open_page(example_site, "analyst")
    page.get_by_role("combobox", name="Product").select_option("hookah")
    page.get_by_role("combobox", name="Count").select_option("Distinct messages")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url("/?product=hookah&distinct=true")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV: By product").click()
    assert download.value.suggested_filename == "smokewatch-volume.csv"
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert ({row["series"] for row in rows}, len(rows)) == ({"hookah"}, 40)

    page.get_by_role("link", name="Signals", exact=True).click()
    page.wait_for_url("/signals?product=hookah&distinct=true")
    page.get_by_role("link", name="Posts of Product: hookah, 1 Apr 2026").click()
    expect(page.locator("#posts article").first).to_contain_text("1 Apr 2026")
    expect(page.locator("#posts .badge", has_text="Hookah")).to_have_count(25)


def test_values_by_pointer_and_keyboard_follow_a_stream(site, open_page):
    page = open_page(site, "analyst")
    expect(page.get_by_text("No posts yet")).to_be_visible()
    fill(site.context, *posts(0, 12), *posts(1, 14), *posts(3, 11))
    tick(page)

    plot, tip = page.locator("#categories-chart"), page.locator(".tip")
    plot.hover(position={"x": 10, "y": 10})
    expect(tip).to_have_text("Mon 2 Mar 2026Personal 12")
    page.mouse.move(0, 0)
    page.locator("#categories-parquet").focus()
    page.keyboard.press("Tab")
    expect(tip).to_have_text("Mon 2 Mar 2026Personal 12")
    page.keyboard.press("End")
    expect(tip).to_have_text("Thu 5 Mar 2026Personal 11")
    page.keyboard.press("ArrowLeft")
    expect(tip).to_have_text("Wed 4 Mar 2026Personal no dataGap in test")
    page.keyboard.press("ArrowLeft")

    fill(site.context, *posts(1, 5))
    tick(page)
    expect(tip).to_have_text("Tue 3 Mar 2026Personal 19")
    expect(plot).to_be_focused()
    page.keyboard.press("Escape")
    expect(tip).to_be_empty()


def test_accepting_a_term_and_undoing_it(example_site, open_page):
    def known():
        return CurrentLexicon(example_site.context).lexicon.knows("frostlings")

    page = open_page(example_site, "analyst", "/signals", name="ana")
    assert not known()
    page.get_by_role("button", name="Accept frostlings").click()
    expect(page.locator("#decisions")).to_contain_text("Accepted by ana")
    assert known()
    page.get_by_role("button", name="Undo frostlings").click()
    page.get_by_role("link", name="frostlings").click()
    expect(page.locator("#posts article").first).to_contain_text("frostlings")
    assert not known()


def test_saving_a_search_as_a_topic_and_removing_it(site, open_page):
    fill(site.context, *posts(0, 4, "vape at school"), *posts(0, 3))
    page = open_page(site, "analyst", "/posts")
    page.get_by_label("Search").fill("vape school")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Save this search").click()
    page.get_by_role("textbox", name="Name").fill("At school?")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("A topic's name is up to 50 letters")
    expect(page.get_by_role("textbox", name="Query")).to_have_value("vape school")

    page.get_by_role("textbox", name="Name").fill("At school")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    catch_up(site.context)
    page.get_by_role("link", name="at-school").click()
    expect(page.locator(".stat dd").first).to_have_text("4")

    page.goto("/signals/topics?topic=at-school")
    page.get_by_role("button", name="Remove at-school").click()
    expect(page.get_by_text("Removed.")).to_be_visible()
    expect(page.get_by_role("link", name="at-school")).to_have_count(0)
    expect(page.get_by_role("textbox", name="Query")).to_have_value("vape school")


def test_markup_in_a_post_a_source_or_an_address_stays_text(site, open_page):
    odd = {"source": MARKUP, "url": "javascript:alert(1)"}
    spike = [classified(n, 14 * 24, text=f"{n} {MARKUP} {'w' * 900}", **odd) for n in range(30)]
    copies = [classified(f"c{n}", text=MARKUP, claims=[claim(MARKUP)], **odd) for n in range(2)]
    fill(site.context, *steady([0, 1, *range(4, 15)], 6, **odd), *spike, *copies)
    page = open_page(site, "analyst", **PHONE)
    for path in [*PAGES, f"/posts?series={MARKUP}", f"/claims?item={MARKUP}", f"/?start={MARKUP}"]:
        page.goto(path)
        assert page.locator("main :is(img, script, [href^=javascript])").count() == 0, path
        assert not page.evaluate(OVERFLOWS), path
    for path, place in (("/signals", "#spikes"), ("/posts", "#posts"), ("/posts", "#clusters")):
        page.goto(path)
        expect(page.locator(f"{place} .post-text", has_text=MARKUP).first).to_be_visible()
