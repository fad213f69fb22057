"""The page in headless Chromium."""

import random

import pytest
from playwright.sync_api import expect, sync_playwright

from argllm_graph.errors import ModelUnavailableError
from argllm_graph.render import to_svg
from argllm_graph.verification import Verification
from tests.programs import require
from tests.trees import argument, random_tree, remove, tree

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


def type_claim(page, claim="Bats are blind."):
    page.get_by_label("Claim", exact=True).fill(claim)


def attach(page, name, content):
    page.set_input_files("[type=file]", [{"name": name, "mimeType": "", "buffer": content}])


def say(page, words):
    page.get_by_label("Object, or ask").fill(words)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Object, or ask")).to_have_value("")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_arguments_appear_before_they_are_scored_and_a_reload_loses_nothing(site, visit):
    _, release = site.hold("Point")
    page = visit()
    expect(page.get_by_label("Claim", exact=True)).to_be_focused()
    page.keyboard.type("Bats are blind.\n")
    expect(card(page, "A1")).to_contain_text("Point 1 against")
    page.reload()
    expect(page.locator("#status")).to_contain_text("Scoring")
    expect(page.locator("#status")).to_be_in_viewport()
    home = visit()
    expect(home.locator("#tasks")).to_contain_text("Running")
    assert site.ledger.list() == []
    release.set()
    expect(page.locator(".gauge strong")).to_have_text("False")
    assert page.url.endswith(site.ledger.list()[0].id)
    expect(home.locator("#entries")).to_contain_text("Bats are blind.")


def test_a_cancel_stops_the_model_stores_nothing_and_gives_the_form_back(site, visit):
    reached, release = site.hold()
    page = visit()
    type_claim(page, "Bats are blond.")
    press(page, "Verify")
    assert reached.wait(30)
    press(page, "Cancel")
    expect(page.get_by_label("Claim", exact=True)).to_have_value("Bats are blond.")
    release.set()
    type_claim(page)
    press(page, "Verify")
    expect(page.locator(".gauge strong")).to_have_text("False")
    assert [entry.claim for entry in site.ledger.list()] == ["Bats are blind."]
    assert not any("Point" in question and "blond" in question for question in site.model.questions)


def test_work_that_fails_or_is_cut_short_by_a_stop_can_be_tried_again(site, visit):
    def fail(system, question):
        raise ModelUnavailableError("The quota is spent.")

    site.model.override, page = fail, visit()
    type_claim(page)
    attach(page, "bats.md", b"Bats can see.")
    press(page, "Verify")
    expect(page.locator("#failure")).to_contain_text("The quota is spent.")
    page.get_by_role("link", name="Try again").click()
    expect(page.locator(".attached")).to_contain_text("bats.md")
    reached, _ = site.hold("Bats can see.")
    press(page, "Verify")
    assert reached.wait(30)
    expect(page.locator("#cancel")).to_be_visible()
    site.start()
    expect(page.locator("#failure")).to_contain_text("The server stopped")
    expect(visit().locator("#tasks li")).to_have_count(1)
    page.get_by_role("link", name="Try again").click()
    expect(page.locator("#new")).to_contain_text("Attach bats.md again")


def test_after_back_the_last_context_and_evidence_do_not_decide_the_next_claim(site, visit):
    page = visit()
    type_claim(page)
    page.get_by_text("Add context").click()
    page.get_by_label("Context").fill("In a cave.")
    page.get_by_label("Pasted evidence").fill("Bats can see.")
    press(page, "Verify")
    expect(page.locator(".gauge")).to_be_visible()
    page.go_back()
    type_claim(page, "Owls hoot.")
    press(page, "Verify")
    expect(page.locator(".gauge")).to_be_visible()
    owls = site.ledger.get(site.ledger.list(search="owls")[0].id)
    assert (owls.context, owls.settings.evidence) == (None, False)


def test_searching_keeps_the_unsent_form_and_its_attachments(site, visit, v):
    site.ledger.save(tree(claim="The Café opens at six."))
    page = visit()
    type_claim(page, "A draft.")
    attach(page, "bats.md", b"Bats can see.")
    page.get_by_label("Search claims").fill("six cafe")
    page.keyboard.press("Enter")
    expect(page.locator("#entries li")).to_have_count(1)
    expect(page.locator("#entries")).to_contain_text("Café")
    expect(page.get_by_label("Claim", exact=True)).to_have_value("A draft.")
    expect(page.locator(".attached")).to_contain_text("bats.md")


def test_the_models_score_is_shown_before_it_counts_and_cancel_stores_nothing(site, visit, v):
    site.model.truths["They see"], site.model.sides["They see"] = 0.7, "Against"
    reached, release = site.hold()
    page = visit(v)
    for text in "Cancelled words.", "They see well.":
        press(page, "Add an attack on the claim")
        expect(page.get_by_label("Argument", exact=True)).to_have_value("")
        page.get_by_label("Argument", exact=True).fill(text)
        page.fill("#editor-score", "")
        press(page, "Have it scored")
        if not release.is_set():
            assert reached.wait(30)
            press(page, "Cancel")
            release.set()
    expect(page.get_by_role("dialog")).to_contain_text("The model scores it 0.70. The verdict would stay")
    assert site.ledger.get(v.id).revision == 0
    press(page, "Save")
    wait_for_edits(page, 1)
    assert [(edit.text, edit.score) for edit in site.ledger.get(v.id).edits] == [("They see well.", 0.7)]


def test_saving_again_after_a_lost_reply_adds_the_argument_once(site, visit, v):
    page = visit(v)
    page.route("**/edits", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Add an attack on the claim")
    page.get_by_label("Argument", exact=True).fill("They see.")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("does not answer")
    site.start()
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert site.ledger.get(v.id).revision == 1


def test_a_slider_moved_back_before_its_last_edit_is_answered_keeps_both_edits(site, visit, v):
    page, held = visit(v), []
    page.route("**/edits", lambda route: held.append(route), times=1)
    card(page, "A1").get_by_role("slider").focus()
    with page.expect_request("**/edits"):
        for key in "ArrowLeft", "Enter":
            page.keyboard.press(key)
    for key in "ArrowRight", "Enter":
        page.keyboard.press(key)
    held[0].continue_()
    wait_for_edits(page, 2)
    assert [edit.score for edit in site.ledger.get(v.id).edits] == [0.89, 0.9]


def test_the_history_and_the_report_give_old_texts_in_full(site, visit):
    texts = [f"{'A long argument goes on. ' * 8}It ends with {word}." for word in ("moths", "owls")]
    arguments = [argument("A1", 0.9, text=texts[0]), argument("S1", 0.4, text=texts[1])]
    v = site.ledger.save(Verification.load({"claim": "Bats are blind.", "arguments": arguments}))
    site.ledger.contest(v.id, [remove("A1"), {"op": "reword", "target": "S1", "text": "Short."}])
    page = visit(v)
    for url in page.url, f"{page.url}/export.html":
        page.goto(url)
        for text in texts:
            expect(page.locator(".history")).to_contain_text(text)


def test_a_bad_attachment_loses_nothing_and_a_good_one_is_cited(site, visit):
    site.model.sides["can see"] = "Against"
    page = visit()
    type_claim(page)
    attach(page, "bats.md", b"Bats can see.")
    attach(page, "scan.pdf", b"no PDF")
    press(page, "Verify")
    expect(page.get_by_role("alert")).to_contain_text('"scan.pdf" is damaged')
    page.get_by_label("Remove scan.pdf").click()
    press(page, "Verify")
    expect(card(page, "A1")).to_contain_text("bats.md")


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


def test_one_undo_takes_back_all_that_apply_did_and_its_button_stays_put(site, visit):
    v = site.ledger.save(tree(0.3, S1=0.4, A1=0.9, A2=0.9, A3=0.9))
    page = visit(v)
    place = page.locator("#undo").bounding_box()
    page.get_by_role("button", name="Apply").first.click()
    expect(page.locator(".gauge strong")).not_to_have_text("False")
    assert site.ledger.get(v.id).revision > 1
    assert page.locator("#undo").bounding_box() == place
    press(page, "Undo")
    expect(page.locator("#undo")).to_have_attribute("aria-disabled", "true")
    assert site.ledger.get(v.id).arguments == v.arguments


def test_a_proposal_counts_only_after_a_yes_and_its_score_can_be_changed(site, visit, v):
    page = visit(v)
    say(page, "what if A1 were false?")
    press(page, "No")
    expect(page.locator("#turns")).to_contain_text("Nothing was changed.")
    say(page, "mark it true")
    expect(page.locator("#turns")).to_contain_text("What is your reason")
    say(page, "add support: They hunt by ear.")
    page.reload()
    page.locator(".proposal").get_by_label("Score").fill("0.6")
    press(page, "Try it")
    expect(page.locator(".proposal")).to_contain_text("scored 0.60")
    assert site.ledger.get(v.id).revision == 0
    press(page, "Yes")
    expect(card(page, "S2").locator(".base-score")).to_have_text("0.60")
    page.keyboard.press("Escape")
    expect(card(page, "C")).to_be_focused()


def test_a_document_attached_in_mid_review_is_argued_from_after_a_yes(site, visit, v):
    site.model.sides["can see"] = "Against"
    page = visit(v)
    attach(page, "bats.md", b"Bats can see.")
    press(page, "Send")
    expect(page.locator(".proposal")).to_contain_text("Bats can see.")
    assert site.ledger.get(v.id).revision == 0
    press(page, "Yes")
    expect(card(page, "A2")).to_contain_text("From bats.md")


def test_a_desk_works_through_the_undecided_claims_that_wait(site, visit, v):
    older, newer = (site.ledger.save(tree(claim=claim)) for claim in ("Owls hoot.", "Moths hear."))
    page = visit()
    page.get_by_text("Waiting").click()
    page.get_by_label("Verdict").select_option("undecided")
    expect(page.locator("#entries li")).to_have_count(2)
    page.get_by_role("link", name="Moths hear.").click()
    for claim, button in (newer, "Approve"), (older, "Reject"):
        expect(page.locator("h1")).to_have_text(claim.claim)
        press(page, button)
        expect(page.locator("#next")).to_be_focused()
        page.keyboard.press("Enter")
    expect(page.locator("#entries")).to_contain_text("Nothing waits")
    assert [site.ledger.get(one.id).decision for one in (v, older, newer)] == [None, "rejected", "approved"]


def test_an_answers_claims_are_marked_and_open_onto_their_sources(site, visit):
    site.model.sides["can see"] = "Against"
    page = visit()
    page.get_by_text("A whole answer").click()
    page.get_by_label("Answer", exact=True).fill("Bats are **blind**.")
    attach(page, "bats.md", b"Bats can see.")
    press(page, "Check")
    expect(page.locator("#status .pill")).to_have_text("False")
    page.locator("strong a.mark.tone-attack").click()
    expect(page.locator("#part .attack")).to_contain_text("Bats can see.")
    expect(page.locator("#part .attack")).to_contain_text("bats.md")
    page.get_by_role("link", name="Contest or sign off").click()
    card(page, "A1").get_by_role("button", name="Remove").click()
    wait_for_edits(page, 1)
    page.get_by_role("link", name="The answer that makes this claim").click()
    expect(page.locator("#status .pill")).to_have_text("Undecided")


def test_a_deleted_record_stops_looking_live(site, visit, v):
    page = visit(v)
    site.ledger.delete(v.id)
    expect(page.locator("#deleted")).to_be_visible()
    expect(card(page, "A1").get_by_role("slider")).to_be_disabled()


def test_on_a_phone_all_is_in_reach_and_a_removal_keeps_the_place(site, visit):
    scores = {f"A{number}": 0.3 for number in range(1, 39)}
    page = visit(site.ledger.save(tree(**scores, A30_S1=0.5, A30_S1_A1=0.5)))
    page.set_viewport_size({"width": 360, "height": 700})
    card(page, "A30.S1.A1").focus()
    expect(card(page, "A30.S1.A1").locator(".actions")).to_be_in_viewport(ratio=1)
    card(page, "A30").focus()
    page.keyboard.press("ArrowLeft")
    card(page, "A31").focus()
    page.keyboard.press("Delete")
    expect(page.locator("#notice")).to_contain_text("removed A31")
    expect(card(page, "A32")).to_be_focused()
    expect(card(page, "A32")).to_be_in_viewport()
    for name in "Undo", "Save as":
        expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
    for tab, part in {
        "Why": "#why",
        "Object": "#words",
        "History": "#history",
        "Sign off": "#signing",
    }.items():
        press(page, tab)
        expect(page.locator(part)).to_be_in_viewport()


def test_two_tabs_keep_each_others_edits_and_drafts(site, visit, v):
    first, second = visit(v), visit(v)
    for page, text in (first, "From the first."), (second, "From the second."):
        page.get_by_role("button", name="Add an attack on the claim").click()
        page.get_by_label("Argument", exact=True).fill(text)
    for page in first, second:
        press(page, "Save")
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
    press(first, "Save")
    expect(first.get_by_role("dialog")).to_contain_text("S1 was removed by")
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
    press(page, "Save")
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
