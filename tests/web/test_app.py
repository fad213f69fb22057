import json
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from bs4 import BeautifulSoup

from argllm_graph.errors import ModelUnavailableError
from argllm_graph.ledger import Ledger
from argllm_graph.ledger.database import page_tasks
from argllm_graph.verification import Verification
from argllm_graph.verifier import Verifier
from argllm_graph.web import forms, server, views
from tests.evidence.pdfs import write_pdf
from tests.trees import UNDO, add, remove, set_score, tree
from tests.web.conftest import Site


def post(client, v, action="edits", **body):
    return client.post(f"/api/verifications/{v.id}/{action}", json=body)


def start(client, **body):
    return client.post("/api/tasks", json={"text": "Bats are blind."} | body).json()


def finished(client, **body):
    """The address of the result."""
    task = start(client, **body)["url"].removeprefix("/t/")
    while "url" not in (progress := client.get(f"/api/tasks/{task}").json()):
        if progress["stamp"].startswith("failed"):
            return f"/t/{task}"
        time.sleep(0.02)
    return progress["url"]


def verify(site, client, **body):
    return site.ledger.get(finished(client, **body).removeprefix("/v/"))


def shown(client, url, selector="body"):
    found = BeautifulSoup(client.get(url).text, "html.parser").select(selector)
    return " ".join(" ".join(element.get_text() for element in found).split())


def upload(name, content):
    return {"name": name, "content": b64encode(content).decode()}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example", "origin": "http://localhost.other.example"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_hosts_and_origins_can_neither_read_nor_write(site, client, v, headers):
    assert client.get(f"/v/{v.id}", headers=headers).status_code == 403
    edit = client.post(f"/api/verifications/{v.id}/edits", json={"edits": [remove("A1")]}, headers=headers)
    assert edit.status_code == 403
    assert site.ledger.get(v.id).revision == 0


def test_a_link_from_elsewhere_opens_the_page_but_a_frame_or_a_form_does_not(client, v):
    link = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert link.status_code == 200
    assert "frame-ancestors 'none'" in link.headers["content-security-policy"]
    form = client.post(f"/api/verifications/{v.id}/edits", content=json.dumps({"edits": [remove("A1")]}))
    assert form.status_code == 415


def test_no_request_has_a_file_on_the_server_read(site, client, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("Private words.")
    finished(client, pasted=str(private), files=[upload(str(private), b"Bats can see.")])
    assert "Private words." not in "".join(site.model.questions)
    assert "Bats can see." in "".join(site.model.questions)
    assert 'takes no "files[0].path"' in start(client, files=[upload("a", b"") | {"path": "a"}])["error"]
    for path in "/static/%2e%2e/app.py", f"/static/{private}":
        assert client.get(path).status_code == 404


def test_a_request_cannot_choose_the_model_or_the_actor(client, v):
    assert 'takes no "model"' in start(client, model="openai:other")["error"]
    assert post(client, v, edits=[remove("A1")], actor="agent").status_code == 400


def test_the_largest_upload_fits_and_a_larger_request_is_refused(client, monkeypatch):
    assert forms.MAX_UPLOAD_BYTES * 4 / 3 < server.MAX_BODY_BYTES
    monkeypatch.setattr(server, "MAX_BODY_BYTES", 100)
    assert "larger than" in start(client, context="x" * 100)["error"]
    chunked = client.post("/api/tasks", content=[b"{}"], headers={"content-type": "application/json"})
    assert chunked.status_code == 411


def test_uploaded_html_is_read_as_a_browser_shows_it(site, client):
    site.model.sides["can see"] = "Against"
    page = b"<p>Bats can see.</p><script>hidden()</script>"
    source = verify(site, client, files=[upload("Bats.HTML", page)])["A1"].source
    assert (source.name, source.quote) == ("Bats.HTML", "Bats can see.")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", "Fruit bats see at dusk.".encode("utf-16")),
        ("notes.md", b"# Bats\n\nFruit bats **see** at [dusk](dusk.md)."),
        ("notes.rtf", rb"{\rtf1\ansi{\fonttbl\f0 Times;}\f0 Fruit bats {\b see} at dusk.\par}"),
    ],
)
def test_an_upload_gives_the_same_arguments_as_the_file_on_disk(site, client, tmp_path, name, content):
    (file := tmp_path / name).write_bytes(content)
    uploaded = verify(site, client, files=[upload(name, content)])
    assert "Fruit bats see at dusk." in shown(client, f"/v/{uploaded.id}", ".text")
    assert uploaded.arguments == Verifier(site.model).verify("Bats are blind.", evidence=file).arguments


def test_what_went_unread_or_was_left_out_is_on_the_page_and_in_the_report(site, client):
    source = {"name": "moths.md", "quote": "Moths fly at night."}
    settings = {"unread_files": ["Page 2 of scan.pdf has no text."], "unread_passages": 7}
    dropped = [{"parent": "C", "reason": "irrelevant", "source": source}]
    v = site.ledger.save(Verification.load(tree(settings=settings).to_dict() | {"dropped": dropped}))
    for url in f"/v/{v.id}", f"/v/{v.id}/export.html":
        assert "Page 2 of scan.pdf has no text." in shown(client, url, ".claim")
        assert "7 passages" in shown(client, url, ".claim")
        assert "moths.md Moths fly at night." in shown(client, url, "footer")


def test_an_uploads_scanned_page_is_named_at_the_start_and_in_mid_review(site, client, v, tmp_path):
    files = [upload("bats.pdf", write_pdf(tmp_path / "bats.pdf", ["Bats can see.", ""]).read_bytes())]
    assert "Not read" in shown(client, f"/v/{verify(site, client, files=files).id}", ".claim")
    assert "Not read" in shown(client, finished(client, kind="answer", files=files), ".sheet")
    assert "Not read" in post(client, v, "conversation", files=files, key="first").json()["regions"]["turns"]
    post(client, v, "conversation", words="yes", after="first")
    assert "Not read" in shown(client, f"/v/{v.id}/export.html", ".history")


def test_bound_evidence_is_named_and_a_long_attachment_does_not_push_it_out(site, client, tmp_path):
    (file := tmp_path / "facts.md").write_text("Bats are blind.")
    site.start(evidence=file)
    assert "facts.md" in shown(client, "/", ".bound")
    long = "\n\n".join(f"Shelf {number} holds tins of paint." for number in range(200))
    v = verify(site, client, files=[upload("long.txt", long.encode())])
    assert "facts.md" in [argument.source.name for argument in v.arguments[1:]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"text": " "}, "The claim is empty"),
        ({"text": " ", "kind": "answer"}, "The answer is empty"),
        ({"files": [upload("scan.pdf", b"no PDF")]}, '"scan.pdf" is damaged'),
        ({"files": [upload("empty.txt", b"")]}, "empty.txt"),
        ({"files": [{"name": "a.txt", "content": "a"}]}, "content"),
    ],
)
def test_a_bad_claim_or_upload_is_named_before_the_model_is_asked(site, client, body, cause):
    assert cause in start(client, **body)["error"]
    assert (site.model.questions, site.ledger.list()) == ([], [])


@pytest.mark.parametrize(
    "body", ["[]", "{", '{"edits": 3}', '{"edits": [{"op": "undo"}], "revision": 9}', '{"\\ud800": 1}']
)
def test_a_malformed_edit_gets_one_line(client, v, body):
    headers = {"content-type": "application/json"}
    answer = client.post(f"/api/verifications/{v.id}/edits", content=body, headers=headers)
    assert (answer.status_code, list(answer.json())) == (400, ["error"])


def test_a_refusal_is_in_a_persons_words(site, client, v):
    assert post(client, v, edits=[add(score="high")]).json()["error"].startswith("A score is a number")
    assert "JSON" not in post(client, v, "conversation", words="[citation needed] A1 is weak").text
    site.ledger.contest(v.id, remove("A1"), author="editor")
    assert "A1 was removed by" in post(client, v, edits=[set_score("A1", 0.1)], revision=0).json()["error"]
    for url in "/nowhere", "/v/missing", "/t/missing":
        assert client.get(url).status_code == 404
        assert "Go to all claims" in shown(client, url)


def test_a_failure_is_listed_until_it_is_dismissed_even_after_a_restart(site, client):
    def fail(system, question):
        raise ModelUnavailableError("The quota is spent.")

    site.model.override = fail
    url = finished(client)
    site.start()
    assert "The quota is spent." in shown(client, "/", "#tasks")
    assert "The quota is spent." in shown(client, url)
    client.post(f"/api/tasks/{url.removeprefix('/t/')}/forget", json={})
    assert shown(client, "/", "#tasks") == ""


def test_a_closed_connection_or_a_stop_cancels_the_models_work(site, client, v):
    edits = [{"op": "expand", "target": "A1"}]
    _, release = site.hold()
    with pytest.raises(httpx.ReadTimeout):
        client.post(f"/api/verifications/{v.id}/edits", json={"edits": edits}, timeout=0.5)
    with ThreadPoolExecutor() as pool:
        reached, _ = site.hold("Text of S1")
        waiting = pool.submit(post, client, v, edits=[{"op": "expand", "target": "S1"}])
        assert reached.wait(30)
        release.set()
        site.start()
        assert "The server stopped" in waiting.result().json()["error"]
    assert site.ledger.get(v.id).revision == 0


def test_work_is_kept_on_postgres_too(postgres_url):
    with Ledger(postgres_url) as ledger, closing(Site(ledger)) as site:
        site.start()
        with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as client:
            url = finished(client, kind="answer", text="Bats are blind.\0")
            assert "Bats are blind." in shown(client, url, "a.mark")
            ledger.delete(ledger.list()[0].id)
            assert client.get(url).status_code == 404


def test_a_claim_that_is_sent_twice_is_verified_once(site, client):
    assert finished(client, key="once") == finished(client, key="once")
    assert len(site.ledger.list()) == 1


def test_a_checked_answer_outlasts_the_server_and_follows_its_claims(site, client):
    site.model.truths["Point 1 against (Bats fly"] = 0.0
    site.model.truths["Point 1 for (Bats fly"] = 0.9
    url = finished(client, kind="answer", text="Bats fly. Bats are blind.")
    site.start()
    assert shown(client, url, "a.mark.tone-attack") == "Bats are blind."
    [blind] = site.ledger.list(search="blind")
    site.ledger.contest(blind.id, [remove("A1"), set_score("S1", 0.9)])
    assert shown(client, url, "#status .pill") == "True"
    site.ledger.delete(blind.id)
    assert shown(client, url, "#status .pill") == "Undecided"


def test_deleting_a_claim_erases_its_sentence_and_deleting_the_last_its_answer(site, client):
    def kept():
        with site.ledger.database.transaction() as connection:
            return str(connection.execute(page_tasks.select()).all())

    url = finished(client, kind="answer", text="Ann has measles. Bats fly.")
    site.ledger.delete(site.ledger.list(search="measles")[0].id)
    assert "measles" not in kept() + client.get(url).text
    assert shown(client, url, "a.mark:not(.tone-plain)") == "Bats fly."
    site.ledger.delete(site.ledger.list()[0].id)
    assert kept() == "[]"


def test_a_yes_confirms_only_the_proposal_that_its_tab_has_shown(site, client, v):
    post(client, v, "conversation", words="what if A1 were false?", key="first")
    post(client, v, "conversation", words="what if S1 were false?", key="second", after="first")
    assert "another tab" in post(client, v, "conversation", words="yes", after="first").json()["error"]
    for _ in range(2):
        post(client, v, "conversation", words="yes", key="third", after="second")
    assert [edit.target for edit in site.ledger.get(v.id).edits] == ["S1"]


def test_a_sign_off_waits_until_an_open_proposal_is_answered(site, client, v):
    post(client, v, "conversation", words="add an objection: They have eyes.", key="first")
    assert "still open" in post(client, v, "sign-off", decision="approved", revision=0).json()["error"]
    assert site.ledger.get(v.id).decision is None
    post(client, v, "conversation", words="no", key="second", after="first")
    post(client, v, "sign-off", decision="approved", revision=0)
    assert site.ledger.get(v.id).decision == "approved"


def test_a_sign_off_covers_only_the_revision_that_was_seen(site, client, v):
    site.ledger.contest(v.id, remove("A1"))
    answer = post(client, v, "sign-off", decision="approved", revision=0).json()
    assert "Out of date" in answer["regions"]["signed"]
    for _ in range(2):
        post(client, v, "sign-off", decision="rejected", reason="Too thin.", revision=1)
    assert [(s.decision, s.author) for s in site.ledger.get(v.id).sign_offs] == [
        ("approved", "reviewer"),
        ("rejected", "reviewer"),
    ]
    assert "Rejected by reviewer" in shown(client, f"/v/{v.id}/export.html")


def test_a_correction_that_carries_over_links_to_the_earlier_verification(site, client):
    first = verify(site, client)
    post(client, first, edits=[remove("A1"), add("support", 0.95)])
    again = verify(site, client)
    assert again.precedents == [first.id]
    assert shown(client, f"/v/{again.id}", f".card a[href='/v/{first.id}']")


def test_an_unchanged_rewording_is_no_edit(site, client, v):
    assert post(client, v, edits=[{"op": "reword", "target": "A1", "text": v["A1"].text}]).status_code == 200
    assert site.ledger.get(v.id).revision == 0


def test_edits_made_at_once_on_one_revision_are_all_kept(site, client, v):
    texts = [f"Point {number}." for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda text: post(client, v, edits=[add(text=text)], revision=0), texts))
    assert {argument.text for argument in site.ledger.get(v.id).arguments} >= set(texts)


def test_an_undo_takes_back_the_edit_that_was_seen_and_never_a_newer_one(site, client, v):
    for edit in set_score("A1", 0.1), set_score("S1", 0.2):
        site.ledger.contest(v.id, edit)
    assert "1 other edit" in post(client, v, edits=[UNDO], revision=1).json()["regions"]["change"]
    assert [a.base_score for a in site.ledger.get(v.id).arguments] == [0.5, 0.2, 0.9]
    site.ledger.contest(v.id, set_score("S1", 0.3))
    assert "A newer edit" in post(client, v, edits=[UNDO], revision=3).json()["error"]


def test_only_an_edit_that_lacks_text_or_a_score_asks_the_model(site, client, v):
    post(client, v, edits=[set_score("A1", 0.2), add(), remove("S1")])
    assert site.model.questions == []
    post(client, v, edits=[{"op": "expand", "target": "A1"}, add(score=None)])
    assert [a.id for a in site.ledger.get(v.id).arguments] == ["C", "A1", "A1.S1", "A1.A1", "A2", "A3"]


def test_the_ledger_is_listed_a_page_at_a_time_and_can_be_searched(site, client):
    site.ledger.save_many(tree(claim=f"Claim {number}.") for number in range(views.PAGE_SIZE + 1))
    assert f"offset={views.PAGE_SIZE}" in client.get("/").text
    assert client.get(f"/?offset={views.PAGE_SIZE}").text.count('href="/v/') == 1
    assert shown(client, f"/?offset={views.PAGE_SIZE}", ".pages [href='/']") == "← Newer claims"
    assert client.get("/?search=17+cl%C3%A1im").text.count('href="/v/') == 1
    assert client.get("/?offset=-1").status_code == 400


def test_any_revision_can_be_saved_and_an_old_one_says_so(site, client, v):
    site.ledger.contest(v.id, set_score("A1", 0.37))
    assert client.get(f"/v/{v.id}/export.json?revision=0").json() == v.to_dict()
    for format in "svg", "html", "md":
        assert "0.37" in client.get(f"/v/{v.id}/export.{format}").text
        assert "0.37" not in client.get(f"/v/{v.id}/export.{format}?revision=0").text
    for url in f"/v/{v.id}", f"/v/{v.id}/export.html":
        assert "old revision" in shown(client, f"{url}?revision=0")
        assert "old revision" not in shown(client, f"{url}?revision=1")


def test_a_source_is_retired_in_the_conversation_and_left_out_of_the_next_claim(site, client):
    files = [upload("guide.txt", b"Bats are blind.")]
    v = verify(site, client, files=files)
    assert (
        "was retired" in post(client, v, "conversation", words="retire guide.txt").json()["regions"]["turns"]
    )
    assert (len(v.arguments), len(verify(site, client, files=files).arguments)) == (2, 1)
