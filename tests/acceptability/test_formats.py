import bz2
import gzip
import io
import lzma
from functools import partial

import pytest

from argllm_graph.acceptability import accept, formats, read_framework
from argllm_graph.errors import InputError

SAME = [
    "arg(1).\narg(2).\narg(3).\natt(1,2).\natt(2,2).\n",
    "% comment\r\narg(1). arg( 2 ).\r\natt(1, 2). % why\r\n\r\nenf(1).\r\natt(2,2).\r\narg(3).",
    'att(1,2).\natt("2",2).\narg("1").\nARG(2).\narg(3).\narg(1).\natt(1,2).',
    "1\n2\n3\n#\n1 2\n2 2\n",
    "\ufeff1 first one\r2\r1\r3\r\r#\r1\t2 a label\r2 2\r1 2",
    "p af 3\n1 2\n2 2\n",
    "# title\r\np af 3\r\n# comment\r\n1 2\r\n\r\n2  2 # loop",
    '{"arguments": [1, "2", {"name": "3"}], "attacks": [[1, 2], {"attacker": "2", "target": "2"}]}',
    '{"name": "", "arguments": ["1", "2", "3"], "defeats": [["1", "2"], ["2", "2"]]}',
]


def parse_framework(data, source):
    return formats.read_stream(io.BytesIO(data), source)


def shape(framework):
    return framework.names, framework.graph.targets


@pytest.mark.parametrize("text", SAME)
def test_every_spelling_gives_the_same_framework(text):
    assert shape(parse_framework(text.encode(), "f")) == (("1", "2", "3"), [[1], [1], []])


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, partial(lzma.compress, format=lzma.FORMAT_ALONE)]
)
def test_compressed_files_read_whatever_their_name(compress, tmp_path):
    path, data = tmp_path / "framework", compress(SAME[0].encode())
    path.write_bytes(data)
    assert read_framework(path).names == ("1", "2", "3")
    path.write_bytes(data[:-9])
    with pytest.raises(InputError, match="cut short"):
        read_framework(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arg(a).\narg(b).\natt(a,b", "line 3: expected"),
        ("arg(a).\n\natt(a,b).", 'line 3: the attack names "b"'),
        ("arg(a).\nattack(a,a).", "line 2: expected"),
        ("arg(a). arg(b). defeat(a,b).", "line 1: expected .*defeat"),
        ("arg(a). arg(b).\natt(a,b,3).", "line 2: expected"),
        ("a\nb\n#\na b\n#\nb a", "line 6: expected no third part"),
        ("bats see\nbats hunt\n#", "line 2: expected a new name"),
        ('{"arguments": ["a"], "attacks": [], "semantics": "grounded"}', "semantics: this key is not known"),
        ('{"arguments": ["a"], "attacks": [], "defeats": [["a", "a"]]}', "defeats: this key is not known"),
        ('{"arguments": ["a"], "attacks": [["a", "a"]], "attacks": []}', '"attacks" is there twice'),
        ('{"arguments": ["a"], "attacks": [{"attacker": "a", "target": "a", "type": "support"}]}', "type"),
        ("arg(a).\natt(a).", "line 2: expected"),
        ("a\nb\n#\na b\na c", 'line 5: the attack names "c"'),
        ("a\n#\na", "line 3: expected an attacker"),
        ("p af 2\n1 3", "line 2: expected two argument numbers from 1 to 2"),
        ("p af 2\n0 1", "line 2"),
        ("p af 2\n1 2 1", "line 2"),
        ("p af 99999999999", "line 1"),
        ("a\nb\na b", "none of apx"),
        ("\n", "no arguments"),
        ('{"arguments": ["a"],\n "attacks": [', "line 2"),
        ('{"arguments": ["a"]}', "attacks: Field required"),
        ('{"arguments": ["a"], "attacks": [["a", "b"]]}', 'names "b"'),
    ],
)
def test_a_malformed_file_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=f"^f: .*{message}"):
        parse_framework(text.encode(), "f")


@pytest.mark.parametrize(("text", "unused"), [(SAME[1], "enf(...)"), (SAME[4], "labels")])
def test_what_is_not_read_is_named_in_the_result(text, unused):
    assert unused in accept(parse_framework(text.encode(), "f")).notes[0]
    assert not accept(parse_framework(SAME[0].encode(), "f")).notes


def test_labels_become_text():
    assert parse_framework(b"a Bats are blind.\nb\n#\n", "f").texts == {"a": "Bats are blind."}


def test_the_size_limit_counts_the_decompressed_text(monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        parse_framework(gzip.compress(b"arg(a).\n" * 1000), "f")
