"""The two pages, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from posterity.store.files import write_ledger
from tests.web import traffic
from tests.web.client import Server

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
ROWS = "#leaderboard tbody tr"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("needs Chromium on the PATH (apt-get install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a broken policy, a bad SVG attribute or a request to another host."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: line.type != "error" or "Failed to load" in line.text or faults.append(line.text))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def names(page):
    return page.locator(f"{ROWS} th")


def test_every_family_is_drawn(page, server):
    page.goto(server.url)
    for metric, settings in traffic.METRICS.items():
        page.get_by_role("navigation").get_by_role("link", name=metric, exact=True).click()
        expect(page.locator("h1")).to_have_text(metric + settings["family"])
        expect(page.locator("#key .plot")).to_have_count(4 if metric == "both" else 2)
        expect(page.locator(f"{ROWS} .span")).to_have_count(20 if settings["by"] else 1)
        assert not any(word in page.locator("main").inner_html() for word in ("NaN", "undefined", "[object"))


def test_search_sort_and_paging_by_keyboard(page, server):
    page.goto(f"{server.url}/#metric=viewed")
    expect(names(page).first).to_have_text("ad-00")
    page.get_by_role("button", name="Mean").press("Enter")
    expect(page.locator("[aria-sort=descending]")).to_have_text("Mean")
    page.keyboard.press("Enter")
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Mean")
    page.get_by_role("button", name="Next").press("Enter")
    expect(names(page)).to_have_count(11)
    expect(names(page).last).to_have_text("ad-00")
    page.keyboard.press("/")
    page.keyboard.type("AD-17")
    expect(names(page)).to_have_text(["ad-17"])
    page.get_by_role("link", name="ad-17").press("Enter")
    expect(page.locator("#key h2")).to_have_text("ad-17")
    page.reload()
    expect(page.locator("#key h2")).to_have_text("ad-17")
    expect(page.get_by_role("searchbox")).to_have_value("AD-17")


def test_awkward_keys_stay_text(page, server):
    page.goto(f"{server.url}/#metric=viewed")
    for ad in traffic.AWKWARD:
        page.get_by_role("searchbox").fill(ad)
        expect(names(page)).to_have_text([ad])
        names(page).get_by_role("link").click()
        expect(page.locator("#key h2")).to_have_text(ad)
        page.locator(ROWS).get_by_role("checkbox").check()
    expect(page.locator("#comparison tbody tr")).to_have_count(len(traffic.AWKWARD))
    assert set(page.locator("#comparison tbody th").all_text_contents()) == set(traffic.AWKWARD)
    assert page.locator("main img").count() == 0


def test_pending_trials_and_a_comparison(page, server):
    page.goto(server.url)
    expect(page.locator("#key")).to_contain_text("Corrected for delay")
    page.get_by_label("Settled only").check()
    expect(page.locator("#key")).not_to_contain_text("Corrected for delay")
    for row in (5, 0):
        page.locator(ROWS).nth(row).get_by_role("checkbox").check()
    expect(page.locator("#comparison tbody tr")).to_contain_text([">99.9%", "baseline"])
    expect(page.locator("#comparison .line")).to_have_count(2)


def test_a_narrow_dark_screen(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    background = "getComputedStyle(document.body).backgroundColor"
    for address, ready in (("/", "#key .plot"), ("/#page=health", "table"), ("/docs", ".operation")):
        page.goto(server.url + address)
        page.locator(ready).first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light


def test_the_api_page_tries_a_call(page, server):
    page.goto(f"{server.url}/docs")
    choose = page.locator(".operation", has_text="/api/choose")
    expect(choose).to_contain_text("least share of first picks")
    choose.get_by_role("button", name="Send").click()
    expect(choose.locator("pre")).to_contain_text('"propensities"')


def test_the_token_live_updates_and_staleness(page, posterity, tmp_path):
    path, token = tmp_path / "ads.parquet", os.urandom(16).hex()
    write_ledger(traffic.ledger(size=500), path)
    server = Server(posterity, "--ledger", path, env={"POSTERITY_TOKEN": token})
    page.goto(server.url)
    for attempt, outcome in (("wrong", "That token was refused."), (token, "observations500")):
        page.get_by_role("textbox", name="Token").fill(attempt)
        page.keyboard.press("Enter")
        expect(page.locator("body")).to_contain_text(outcome)

    page.get_by_role("button", name="Mean").focus()
    write_ledger(traffic.ledger(size=700), path)
    expect(page.locator(".masthead")).to_contain_text("observations700")
    expect(page.get_by_role("button", name="Mean")).to_be_focused()

    path.unlink()
    expect(page.locator("#freshness")).to_contain_text("Stale for")
    page.get_by_role("link", name="Health").click()
    expect(page.locator(".notice.warning")).to_contain_text("ads.parquet")
    server.process.stop()
    expect(page.locator("#freshness")).to_have_text("Server unreachable")
