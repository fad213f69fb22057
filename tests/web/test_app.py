import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from argllm_graph.verifier import Verifier
from argllm_graph.web import forms, guard, views
from tests.trees import UNDO, add, remove, set_score, tree


def post(client, v, action="edits", **body):
    return client.post(f"/api/verifications/{v.id}/{action}", json=body)


def verify(client, **body):
    answer = client.post("/api/verifications", json={"claim": "Bats are blind."} | body)
    return [json.loads(line) for line in answer.text.splitlines()]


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
    edit = client.post(f"/api/verifications/{v.id}/edits", json={"edits": remove("A1")}, headers=headers)
    assert edit.status_code == 403
    assert site.ledger.get(v.id).revision == 0


def test_a_link_from_elsewhere_opens_the_page_but_a_frame_or_a_form_does_not(client, v):
    link = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert link.status_code == 200
    assert "frame-ancestors 'none'" in link.headers["content-security-policy"]
    form = client.post(f"/api/verifications/{v.id}/edits", content=json.dumps({"edits": remove("A1")}))
    assert form.status_code == 415


def test_no_request_has_a_file_on_the_server_read(site, client, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("Private words.")
    verify(client, evidence=str(private), files=[upload(str(private), b"Bats can see.")])
    assert "Private words." not in "".join(site.model.questions)
    assert "Bats can see." in "".join(site.model.questions)
    assert 'takes no "files[0].path"' in verify(client, files=[upload("a", b"") | {"path": "a"}])[0]["error"]
    for path in "/static/%2e%2e/app.py", f"/static/{private}":
        assert client.get(path).status_code == 404


def test_a_request_cannot_choose_the_model_or_the_actor(client, v):
    assert 'takes no "model"' in verify(client, model="openai:other")[0]["error"]
    assert post(client, v, edits=remove("A1"), actor="agent").status_code == 400


def test_the_largest_upload_fits_and_a_larger_request_is_refused(client, monkeypatch):
    assert forms.MAX_UPLOAD_BYTES * 4 / 3 < guard.MAX_BODY_BYTES
    monkeypatch.setattr(guard, "MAX_BODY_BYTES", 100)
    assert "larger than" in verify(client, context="x" * 100)[0]["error"]
    chunked = client.post("/api/verifications", content=[b"{}"], headers={"content-type": "application/json"})
    assert chunked.status_code == 411


def test_uploaded_html_is_read_as_a_browser_shows_it(site, client):
    site.model.sides["can see"] = "Against"
    page = b"<p>Bats can see.</p><script>hidden()</script>"
    source = site.ledger.get(verify(client, files=[upload("Bats.HTML", page)])[-1]["id"])["A1"].source
    assert (source.name, source.quote) == ("Bats.HTML", "Bats can see.")


def test_an_upload_gives_the_same_arguments_as_the_file_on_disk(site, client, tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("Bats find moths by echo. " * 20 + "\n\n" + "Fruit bats see at dusk. " * 20, "utf-16")
    uploaded = site.ledger.get(verify(client, files=[upload(file.name, file.read_bytes())])[-1]["id"])
    assert len(uploaded.arguments) == 3
    assert uploaded.arguments == Verifier(site.model).verify("Bats are blind.", evidence=file).arguments


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"claim": " "}, "The claim is empty"),
        ({"files": [upload("scan.pdf", b"no PDF")]}, '"scan.pdf" is damaged'),
        ({"files": [upload("empty.txt", b"")]}, "empty.txt"),
        ({"files": [{"name": "a.txt", "content": "a"}]}, "content"),
        ({"evidence": 3}, "Evidence here is text"),
    ],
)
def test_a_bad_claim_or_upload_is_named_before_the_model_is_asked(site, client, body, cause):
    assert cause in verify(client, **body)[-1]["error"]
    assert (site.model.questions, site.ledger.list()) == ([], [])


@pytest.mark.parametrize(
    "body", ["[]", "{", '{"edits": 3}', '{"edits": {"op": "undo"}, "revision": 9}', '{"\\ud800": 1}']
)
def test_a_malformed_edit_gets_one_line(client, v, body):
    headers = {"content-type": "application/json"}
    answer = client.post(f"/api/verifications/{v.id}/edits", content=body, headers=headers)
    assert (answer.status_code, list(answer.json())) == (400, ["error"])


def test_a_verification_is_stored_even_if_the_tab_is_closed(site, client):
    site.model.delay = lambda question: 0.05
    with client.stream("POST", "/api/verifications", json={"claim": "Bats are blind."}) as answer:
        next(answer.iter_lines())
    assert any("Bats are blind.</span>" in client.get("/").text for _ in range(2000))


def test_edits_made_at_once_on_one_revision_are_all_kept(site, client, v):
    texts = [f"Point {number}." for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda text: post(client, v, edits=add(text=text), revision=0), texts))
    assert {argument.text for argument in site.ledger.get(v.id).arguments} >= set(texts)


def test_an_undo_takes_back_the_edit_that_was_seen_and_never_a_newer_one(site, client, v):
    site.ledger.contest(v.id, [set_score("A1", 0.1), set_score("S1", 0.2)])
    assert "1 other edit" in post(client, v, edits=UNDO, revision=1).json()["regions"]["change"]
    assert [a.base_score for a in site.ledger.get(v.id).arguments] == [0.5, 0.2, 0.9]
    site.ledger.contest(v.id, set_score("S1", 0.3))
    assert "A newer edit" in post(client, v, edits=UNDO, revision=3).json()["error"]


def test_only_an_edit_that_lacks_text_or_a_score_asks_the_model(site, client, v):
    post(client, v, edits=[set_score("A1", 0.2), add(), remove("S1")])
    assert site.model.questions == []
    post(client, v, edits=[{"op": "expand", "target": "A1"}, add(score=None)])
    assert [a.id for a in site.ledger.get(v.id).arguments] == ["C", "A1", "A1.S1", "A1.A1", "A2", "A3"]


def test_the_ledger_is_listed_a_page_at_a_time_and_can_be_searched(site, client):
    site.ledger.save_many(tree(claim=f"Claim {number}.") for number in range(views.PAGE_SIZE + 1))
    assert f"offset={views.PAGE_SIZE}" in client.get("/").text
    assert client.get(f"/?offset={views.PAGE_SIZE}").text.count('href="/v/') == 1
    assert client.get("/?search=claim+17").text.count('href="/v/') == 1
    assert client.get("/?offset=-1").status_code == 400
    assert client.get("/v/missing").status_code == 404


def test_any_revision_can_be_saved(site, client, v):
    site.ledger.contest(v.id, remove("A1"))
    assert client.get(f"/v/{v.id}/export.json?revision=0").json() == v.to_dict()
    for format in "svg", "html", "md":
        assert "removed A1" not in client.get(f"/v/{v.id}/export.{format}?revision=0").text
        assert "Text of A1." in client.get(f"/v/{v.id}/export.{format}?revision=0").text
