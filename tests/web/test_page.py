"""The page in headless Chromium."""

import random
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from argllm_graph.render import to_svg
from argllm_graph.verification import Verification
from tests.programs import require
from tests.trees import argument, random_tree, tree

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def visit(browser, site):
    """Opens tabs. Each must end with no script error, and no request to anything but our server."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith(site.url) or faults.append(request.url))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))

        def open_tab(v=None):
            page = context.new_page()
            page.goto(site.url + (f"v/{v.id}" if v else ""))
            return page

        yield open_tab
    assert faults == []


def card(page, label):
    return page.locator(f'[id="argument-{label}"]')


def drag(page, label, share):
    """Press a slider and move it, without letting go."""
    slider = card(page, label).get_by_role("slider")
    box = slider.bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] / 2, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * share, y, steps=3)


def wait_for_edits(page, number):
    expect(page.locator("#history time")).to_have_count(number)


def test_arguments_appear_before_they_are_scored(site, visit):
    may_score = threading.Event()
    site.model.delay = lambda question: "Point" in question and not may_score.wait(30)
    page = visit()
    page.keyboard.type("Bats are blind.\n")
    expect(card(page, "A1")).to_contain_text("Point 1 against")
    expect(page.locator("#stages")).to_contain_text("Scoring")
    assert site.ledger.list() == []
    may_score.set()
    expect(page.locator(".gauge strong")).to_have_text("False")
    assert page.url.endswith(site.ledger.list()[0].id)


def test_a_bad_attachment_loses_nothing_and_a_good_one_is_cited(site, visit):
    site.model.sides["can see"] = "Against"
    page = visit()
    page.get_by_label("Claim", exact=True).fill("Bats are blind.")
    files = {"bats.md": b"Bats can see.", "scan.pdf": b"no PDF"}
    page.set_input_files("#files", [{"name": n, "mimeType": "", "buffer": b} for n, b in files.items()])
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("alert")).to_contain_text('"scan.pdf" is damaged')
    page.get_by_label("Remove scan.pdf").click()
    page.get_by_role("button", name="Verify").click()
    expect(card(page, "A1")).to_contain_text("From bats.md")


def test_dragging_previews_releasing_commits_and_escape_gives_up(site, visit, v):
    page = visit(v)
    drag(page, "A1", 0)
    expect(page.locator(".gauge p")).to_have_text("True strength 0.70")
    page.keyboard.press("Escape")
    page.mouse.move(900, 400)
    page.mouse.up()
    expect(page.locator(".gauge p")).to_have_text("False strength 0.25")
    expect(card(page, "A1").get_by_role("slider")).to_have_value("0.9")

    drag(page, "A1", 0)
    expect(page.locator("#status")).to_contain_text("Preview")
    assert site.ledger.get(v.id).revision == 0
    page.mouse.up()
    expect(page.locator("#change")).to_contain_text("changes from false to true")
    [edit] = site.ledger.get(v.id).edits
    assert (edit.target, edit.score, edit.actor, edit.author) == ("A1", 0, "person", "reviewer")

    page.get_by_role("button", name="Undo").click()
    expect(card(page, "A1").get_by_role("slider")).to_have_value("0.9")


def test_every_kind_of_edit_can_be_made_by_keyboard(site, visit, v):
    page = visit(v)
    card(page, "C").focus()
    steps = [
        ["ArrowDown", "Tab", "ArrowRight", "ArrowRight", "Enter"],
        ["ArrowLeft"],
        ["a", *"No.", "Tab", *"0.7", "Enter"],
        ["ArrowDown", "e", "Control+a", *"Never.", "Enter"],
        ["Delete"],
        ["u"],
    ]
    for number, keys in enumerate(steps, start=1):
        for key in keys:
            page.keyboard.press(key)
        wait_for_edits(page, number)
    now = site.ledger.get(v.id)
    assert [edit.op for edit in now.edits] == ["set_score", "set_score", "add", "reword", "remove", "undo"]
    assert (now["S1"].base_score, now["S1.A1"].base_score, now["S1.A1"].text) == (0.41, 0.7, "Never.")
    expect(card(page, "S1")).to_be_focused()


def test_the_flip_can_be_applied_and_objections_are_made_or_questioned(site, visit, v):
    page = visit(v)
    expect(page.locator("#why")).to_contain_text(str(v.explain().flips[0]))
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".gauge strong")).to_have_text("True")
    words = page.get_by_label("Object in words")
    words.fill("remove A7")
    words.press("Enter")
    expect(page.locator("#objection")).to_contain_text("S1")
    expect(words).to_have_value("remove A7")
    words.fill(example := words.get_attribute("placeholder"))
    words.press("Enter")
    expect(page.locator("#history")).to_contain_text(f'Reason: "{example}"')
    expect(words).to_have_value("")
    assert site.ledger.get(v.id)["A1"].base_score < v.explain().flips[0].edits[0].score


def test_two_tabs_keep_each_others_edits_and_drafts(site, visit, v):
    first, second = visit(v), visit(v)
    for page, text in (first, "From the first."), (second, "From the second."):
        page.get_by_role("button", name="Add an attack on the claim").click()
        page.get_by_label("Argument", exact=True).fill(text)
    for page in first, second:
        page.get_by_role("button", name="Save").click()
    for page in first, second:
        wait_for_edits(page, 2)
    assert {site.ledger.get(v.id)[label].text for label in ("A2", "A3")} == {
        "From the first.",
        "From the second.",
    }

    card(first, "S1").get_by_role("button", name="Reword").click()
    first.get_by_label("Argument", exact=True).fill("A long draft.")
    card(second, "S1").get_by_role("button", name="Remove").click()
    wait_for_edits(second, 3)
    first.get_by_role("button", name="Save").click()
    expect(first.get_by_role("dialog")).to_contain_text('No argument "S1"')
    expect(first.get_by_label("Argument", exact=True)).to_have_value("A long draft.")


def test_sixty_arguments_show_the_cores_numbers_fit_any_window_and_fold(site, visit):
    v = site.ledger.save(random_tree(random.Random(1), 60))
    page = visit(v)
    shown = page.eval_on_selector_all(
        "li .card", "cards => cards.map(c => [c.dataset.id, c.querySelector('.strength').textContent])"
    )
    assert dict(shown) == {a.id: f"{a.strength:.2f}" for a in v.arguments[1:]}
    for width in 390, 1280:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_role("button", name="Fold all", exact=True).click()
    expect(page.locator("li .card:visible")).to_have_count(sum(a.parent == "C" for a in v.arguments))


def test_sides_differ_without_colour_and_the_theme_follows_the_system_or_the_switch(visit, v):
    page = visit(v)
    expect(card(page, "S1")).to_have_css("border-top-style", "solid")
    expect(card(page, "A1")).to_have_css("border-top-style", "dashed")
    page.emulate_media(color_scheme="dark")
    expect(card(page, "C")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(card(page, "C")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_markup_in_any_text_stays_text(site, visit):
    markup = """<em onclick='x'>"{{ 1 }}" &amp;</em>"""
    arguments = [argument("A1", 0.9, text=markup, source={"name": markup, "quote": markup})]
    v = site.ledger.save(Verification.load({"claim": markup, "context": markup, "arguments": arguments}))
    page = visit(v)
    card(page, "A1").get_by_role("button", name="Attack").click()
    for name in "text", "reason":
        page.fill(f"#editor-{name}", markup)
    page.get_by_role("button", name="Save").click()
    expect(card(page, "A1.A1").locator(".text")).to_have_text(markup)
    assert page.locator("em").count() == visit().locator("em").count() == 0


def test_the_pictures_text_stays_inside_its_cards(visit):
    deep = tree(**{"_".join(["A1"] * depth): 0.5 for depth in range(1, 13)}, S1=0.5).to_dict()
    texts = ["WWW MMM " * 20, "x" * 200, "An ordinary sentence, with commas. " * 6, "Широкие жуки " * 12]
    for node, text in zip(deep["arguments"][1:], texts * 4, strict=False):
        node["text"] = text
    page = visit()
    page.set_content(to_svg(Verification.load(deep)))
    overhangs = page.eval_on_selector_all(
        ".support, .attack",
        """cards => cards.flatMap(card => [...card.querySelectorAll("text")].map(text =>
            text.getBoundingClientRect().right - card.firstElementChild.getBoundingClientRect().right))""",
    )
    assert max(overhangs) < 0
