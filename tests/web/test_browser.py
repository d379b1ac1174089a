"""The moderator's pages in Chromium."""

from playwright.sync_api import expect

from smokewatch.forgetting import forget_post
from tests.support import classified, store
from tests.web.cases import act, queue, urgent

MARKUP = "<img src=x onerror=alert(1)></blockquote><script>alert(1)</script> {{ 7*7 }}"


def press(page, key):
    """A key that leads to a new page, whose script must be listening before the next one."""
    with page.expect_navigation():
        page.keyboard.press(key)


def tick(page):
    """Skips the wait for the next refresh."""
    page.evaluate("import('/static/refresh.js').then((module) => module.refresh())")


def test_a_shift_by_keyboard(site, open_page):
    store(site.context, classified("before", -5, author="one", text="Day one without pods."))
    text = "Off the vape a week. I will end it tonight. Bye."
    passage, url = "I will end it tonight.", "https://forum.example/t/1"
    crisis = urgent(site.context, 1, text=text, passage=passage, author="one", url=url)
    red = urgent(site.context, 2, "red")
    page, api = open_page(site, "moderator", "/review", name="day"), site.client("moderator")
    assert page.url == f"{site.url}/review"
    expect(page).to_have_title("(2) Review · smokewatch")

    press(page, "n")
    expect(page.locator("mark")).to_have_text(passage)
    expect(page.get_by_role("link", name="Original")).to_have_attribute("href", url)
    expect(page.locator("aside")).to_contain_text("Day one without pods.")
    expect(page.locator("aside")).to_contain_text("988")
    press(page, "a")
    expect(page.locator("#summary")).to_contain_text("Acknowledged by day")
    page.keyboard.type("cread and answered")  # c opens the note, where r, d and a are letters
    press(page, "Control+Enter")
    expect(page.locator("#activity .post-text")).to_have_text("read and answered")
    press(page, "r")
    assert queue(api) == [red]
    press(page, "u")
    assert queue(api) == [crisis, red]
    press(page, "q")
    assert api.get(f"/api/alerts/{crisis}").json()["alert"]["claimed_by"] is None

    page.keyboard.type("jjjkj")
    press(page, "Enter")
    press(page, "d")
    assert queue(api, state="closed") == [red]

    page.keyboard.press("?")
    page.get_by_label("Use single-key shortcuts").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(page.locator(".alerts a")).not_to_be_focused()


def test_correcting_and_confirming_labels_by_keyboard(site, open_page):
    alert = urgent(site.context, 1, text="I'd kill for a vape")
    store(site.context, classified(2))
    page, api = open_page(site, "moderator", f"/review/{alert}"), site.client("moderator")
    page.keyboard.type("cA joke.")
    page.keyboard.press("Escape")
    page.keyboard.type("4g")
    expect(page.locator("#save-labels")).to_have_text("Save correction")
    press(page, "Enter")
    expect(page.locator("#summary")).to_contain_text("Withdrawn")
    expect(page.locator("#activity")).to_contain_text("severity: green")
    expect(page.locator("#activity")).to_contain_text("A joke.")
    assert queue(api) == []

    page.goto("/label?pool=sample")
    expect(page.locator("blockquote")).to_have_text("vape post 2")
    press(page, "y")
    expect(page.locator("main")).to_contain_text("Nothing to label")
    expect(page.get_by_role("row", name="Product")).to_contain_text("100%")


def test_a_link_from_a_message_leads_through_signing_in_to_a_colleagues_alert(site, open_page):
    alert = urgent(site.context, 1)
    first = open_page(site, "moderator", f"/review/{alert}", name="day")
    expect(first.locator("#summary")).to_contain_text("You have it")

    second = open_page(site, None, f"/review/{alert}")
    second.get_by_label("Token").fill(site.token("moderator", "night"))
    press(second, "Enter")
    expect(second.locator("#summary")).to_contain_text("day is working on this alert")
    expect(second.get_by_role("button", name="Resolve")).to_have_count(0)
    press(second, "t")

    first.get_by_label("Note", exact=True).fill("Half a thought")
    tick(first)
    expect(first.locator("#summary")).to_contain_text("night is working on this alert")
    expect(first.get_by_label("Note", exact=True)).to_have_value("Half a thought")
    forget_post(site.context, "1")
    expect(first.locator("main")).to_contain_text("no such alert")


def test_the_queue_refreshes_by_itself_and_says_when_it_cannot(site, open_page):
    red = urgent(site.context, 1, "red")
    page = open_page(site, "moderator", "/review")
    page.keyboard.press("j")
    urgent(site.context, 2)
    expect(page.locator(".alerts .grade")).to_have_text(["Crisis", "Red"])
    expect(page.locator(f"#alert-{red}")).to_be_focused()
    site.stop()
    tick(page)
    expect(page.locator("#stale")).to_contain_text("cannot be reached")


def test_an_alert_that_an_edit_made_graver_leads_to_the_new_one(site, open_page):
    page = open_page(site, "moderator", f"/review/{urgent(site.context, 1, 'red')}")
    crisis = urgent(site.context, 1, revision=1)
    tick(page)
    expect(page.locator("#summary")).to_contain_text("This post is now crisis")
    press(page, "n")
    assert page.url == f"{site.url}/review/{crisis}"


def test_every_page_tells_a_moderator_what_waits(site, open_page):
    urgent(site.context, 1, live=False)
    page = open_page(site, "moderator", "/")
    expect(page.get_by_role("link", name="Review 1", exact=True)).to_be_visible()
    page.goto("/review")
    urgent(site.context, 2)
    tick(page)
    expect(page.locator("#waiting .red")).to_have_text("2")
    assert 'id="waiting"' not in site.client("analyst").get("/").text


def test_others_words_stay_text_and_fit_a_phone(site, open_page):
    text, fields = f"{MARKUP} {'w' * 500}", {"author": "one", "source": MARKUP}
    store(site.context, classified(0, text=text, **fields))
    alert = urgent(site.context, 1, text=text, passage=MARKUP, url="javascript:alert(1)", **fields)
    act(site.client("moderator", MARKUP), alert, "acknowledge", note=text)
    page = open_page(site, "moderator", "/docs", viewport={"width": 320, "height": 640})
    for path in ("/docs", "/review", f"/review/{alert}", "/label"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
        assert page.locator("main :is(img, script, [href^=javascript])").count() == 0
        expect(page.locator("main")).to_contain_text("/api/classify" if "docs" in path else MARKUP)
