import datetime
import io
import json

import docx
import openpyxl
import pytest

from argllm_graph.errors import InputError
from argllm_graph.evidence import Evidence, formats, read_document, read_text


def read(content, name):
    data = content.encode() if isinstance(content, str) else content
    return [passage.in_context() for passage in read_document(data, name).passages]


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = "The café opened in 1990.\nIt is “the best” in town, and a coffee costs €2.\n"
    (tmp_path / "a.txt").write_text(text, encoding=encoding, newline=newline)
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    "text", ["It costs €20.", "Water boils at 100 °C.", "Señor Núñez said ½ is enough.", "Use ~{name~} here."]
)
def test_a_sign_in_a_windows_file_is_not_taken_for_a_letter_of_another_script(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="cp1252")
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(("encoding", "text"), [("iso-8859-1", "Café, £5"), ("iso-8859-2", "Łódź, Śląsk")])
def test_html_is_read_in_the_encoding_that_it_declares(tmp_path, encoding, text):
    (tmp_path / "a.html").write_text(f'<meta charset="{encoding}"><p>{text}', encoding=encoding)
    assert read_text(tmp_path / "a.html") == text


@pytest.mark.parametrize(
    ("html", "passages"),
    [
        (
            "<style>p{}</style><nav>Home</nav><!--x--><p>Bats <b>can</b>\n h<i>ea</i>r.<script>x()</script>",
            ["Bats can hear."],
        ),
        ("<p>It is 10<sup>6</sup>.<span hidden>No.</span><p style='display: none'>No.", ["It is 10^6."]),
        ("<ul><li hidden>old<li>Open.<li>Free.</ul>", ["Open.", "Free."]),
        ("<p>In <del>1930</del><ins>1932</ins> it cost <s>$50</s> $40.", ["In 1932 it cost $40."]),
        ("<title>Zoo</title><dl><dt>Dogs<dd>Free<dt>Cats<dd>$2</dl>", ["Zoo\nDogs: Free", "Zoo\nCats: $2"]),
        ("<div>" * 3000 + "Deep.", ["Deep."]),
        (
            "<table><tr><th>Line<th>Day<th>Fare<tr><td rowspan=2>Red<td>Mon<td>3<tr><td>Sun<td>1</table>",
            ["Line: Red; Day: Mon; Fare: 3", "Line: Red; Day: Sun; Fare: 1"],
        ),
        (
            "<table><caption>Fares</caption><tr><th rowspan=2>Who<th colspan=2>May<tr><th>Day<th>Night"
            "<tr><td colspan=3>Bus<tr><td>Child<td>1<td><img alt=none></table>",
            ["Fares: Bus", "Fares: Bus: Who: Child; May Day: 1; May Night: none"],
        ),
        ("<table><tr><th>Rent<td>High<tr><th>Pets<td>No</table>", ["Rent; High", "Pets; No"]),
        (
            "<table><tr><td><h1>Zoo</h1><table><tr><th>Who<th>Fee<tr><td>Dog<td>2</table></table>",
            ["Zoo\nWho: Dog; Fee: 2"],
        ),
    ],
    ids=range(10),
)
def test_html_is_read_as_a_browser_shows_it(html, passages):
    assert read(html, "a.HTML") == passages


@pytest.mark.parametrize(
    ("markdown", "passages"),
    [
        ("# Basic\nIt is **$5**.\n# Pro\nIt is [$9](/buy).", ["Basic\nIt is $5.", "Pro\nIt is $9."]),
        ("# Plans\n## Pro\n**Seats**\n\nTen.", ["Plans > Pro > Seats\nTen."]),
        ("## Closed on Mondays\n## Fees\nNone.", ["Closed on Mondays", "Fees\nNone."]),
        (
            "Hello. Do not:\n- feed\n  - bears\n- run\n\nWalk.",
            ["Hello. Do not:", "Do not: feed", "Do not: feed bears", "Do not: run", "Walk."],
        ),
        ("3. Stop\n4. Go", ["3. Stop", "4. Go"]),
        ("| Plan | Price |\n|-|-|\n| Pro | ~~$12~~ $9 |", ["Plan: Pro; Price: $9"]),
        ("---\ntitle: Zoo\n---\nOpen.", ["Zoo\nOpen."]),
    ],
)
def test_markdown_keeps_each_passage_in_its_place(markdown, passages):
    assert read(markdown, "a.md") == passages


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 is 24.",
        ">5% agree.",
        "Type <your name> in the <s> or <title> tag.",
        "<price>5</price>",
        "[1]: Smith",
        "1932. It opened.",
        "From now on, you can park for free.",
        '{"cut": "off',
    ],
)
def test_text_that_only_looks_like_markup_is_kept(text):
    assert read(text, "a.txt") == [text]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("top", ["", "\n\n", "sep=,\n"])
def test_every_row_of_a_csv_has_its_column_names(delimiter, top):
    rows = [f"Shop {n},{n},yes" for n in range(300)]
    text = top + "\n".join(["shop,staff,open", *rows[:9], "", *rows[9:]]).replace(",", delimiter)
    passages = read_document(text.encode(), "a.csv").passages
    assert [p.quote for p in passages] == [f"shop: Shop {n}; staff: {n}; open: yes" for n in range(300)]
    assert passages[-1].text == rows[-1].replace(",", delimiter)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        (
            "Prices;;\n\nitem;price;note\nTea;1,50;hot, sweet",
            "Prices: item: Tea; price: 1,50; note: hot, sweet",
        ),
        ("Tea,1.50,hot\nMilk,0.90,cold", "Milk; 0.90; cold"),
        ("shop,2023,2024\nAlton,5,6", "shop: Alton; 2023: 5; 2024: 6"),
        ("shop,staff,cars\nAlton,5,6\n\nday,opens,shuts\nMonday,9,17", "day: Monday; opens: 9; shuts: 17"),
        ("shop,staff,cars\nAlton,,6,extra", "shop: Alton; cars: 6; extra"),
    ],
)
def test_the_header_of_a_sheet_is_found(text, last):
    assert read(text, "a.csv")[-1] == last


def test_json_is_decoded_and_each_value_keeps_the_keys_to_it():
    result = json.dumps(
        {
            "city": "Tromsø",
            "days": [{"day": "Mon", "wind": {"knots": 9}, "dry": False}],
            "help": "# Boats\nNone.",
        }
    )
    assert read(result.replace("9", "9.50"), "result") == [
        "city: Tromsø",
        "city: Tromsø; days: day: Mon; wind knots: 9.50; dry: false",
        "city: Tromsø; help: Boats: None.",
    ]
    assert Evidence("[]").find("anything", 1)[0].text == "[]"


def test_word_gives_its_headings_lists_and_tables():
    document = docx.Document()
    document.add_heading("Zoo", 0)
    document.add_heading("Rules", 1)
    paragraph = document.add_paragraph("Do not")
    paragraph.add_run(" ever").font.strike = True
    paragraph.add_run(" always").font.hidden = True
    document.add_paragraph("feed bears", style="List Bullet")
    table = document.add_table(3, 3)
    for cell, text in zip(
        table._cells, ["Who", "Day", "Fee", "Dog", "Mon", "1", "", "Sun", "2"], strict=True
    ):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    quotes = ["Do not", "Do not feed bears", "Who: Dog; Day: Mon; Fee: 1", "Who: Dog; Day: Sun; Fee: 2"]
    assert read(saved(document), "a.docx") == [f"Zoo > Rules\n{quote}" for quote in quotes]


def test_excel_gives_values_as_they_are_shown_and_names_what_it_cannot():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Fees"
    for row in [
        ["Who", "Fee", "Off", "From"],
        ["Dog", 2.5, 0.15, datetime.date(2025, 6, 2)],
        [None, 3, "=1/2"],
    ]:
        sheet.append(row)
    sheet["B2"].number_format, sheet["C2"].number_format = '"£"#,##0.00', "0%"
    sheet.merge_cells("A2:A3")
    book.create_sheet("Drafts").sheet_state = "hidden"
    assert read(saved(book), "a.xlsx") == [
        "Fees\nWho: Dog; Fee: £2.50; Off: 15%; From: 2025-06-02",
        "Fees\nWho: Dog; Fee: 3",
    ]
    hidden, formulas = read_document(saved(book), "a.xlsx").skipped
    assert "Drafts" in hidden
    assert "formulas without results" in formulas


def test_an_archive_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks"):
        read(saved(docx.Document()), "a.docx")


@pytest.mark.parametrize(
    "old",
    [
        r"{\strike \'a340 {\b or so} }",
        r"\strike 40 \strike0 ",
        r"\b\striked1 \u8364?40\plain ",
        r"{\deleted 40}{\v 45}",
        r"{\strike 40{\footnote\plain Why}}",
    ],
)
def test_struck_deleted_and_hidden_rtf_is_not_read(old):
    assert read(r"{\rtf1\ansi The fee is " + old + r"50.\par}", "a.rtf") == ["The fee is 50."]


@pytest.mark.parametrize("name", ["a.rtf", "a.txt"])
def test_rtf_is_read_without_its_control_words(name):
    assert read(r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\f0 The caf\'e9 is {\b open}.\par}", name) == [
        "The café is open."
    ]
