import pytest

from fastgp import Grammar


def alternatives(text, dialect, **options):
    rules = Grammar(text, dialect, **options).rules
    return [
        "".join(part if isinstance(part, str) else f"{{{part.name}}}" for part in parts)
        for parts in next(iter(rules.values())).alternatives
    ]


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        ("ponyge2", "<a> ::= x | x |\n  (<a>+<a>)\r\n", ["x", "x", "({a}+{a})"]),
        ("ponyge2", "# title\n<a> ::= x  y # why\n | z", ["x  y", "z"]),
        ("ponyge2", """<a> ::= "|" | '#' | "<a>" | "" | | \\t""", ["|", "#", "<a>", "", "\t"]),
        ("ponyge2", "<a-b> ::= GE_RANGE:3", ["0", "1", "2"]),
        ("grape", "Title\n<a> ::= x   y # z | | 'q'", ["x y # z", "", "'q'"]),
        ("grape", "<a> ::= x\n<a> ::= y", ["x"]),
        ("grape", "<a> ::= <a-b> | x<y", ["<a-b>", "x<y"]),
        ("libge", '<a b> ::= x \\\n y\n | "<  |" |\n', ["x y", "<  |", ""]),
        ("libge", "<a> ::= x\n<a> ::= y", ["x", "y"]),
    ],
)
def test_dialects(dialect, text, expected):
    assert alternatives(text, dialect) == expected


def test_ranges():
    assert alternatives("<a> ::= GE_RANGE:dataset_n_vars", "ponyge2", columns=2) == ["0", "1"]
    rules = Grammar("<a> ::= <GECodonValue-3+5>", "libge").rules
    assert rules["GECodonValue-3+5"].alternatives == [("3",), ("4",), ("5",)]


@pytest.mark.parametrize(
    ("dialect", "text", "message"),
    [
        ("ponyge2", "<e> ::= x\n | <vra>\n<var> ::= x", "line 2: unknown symbol '<vra>'.*<var>"),
        ("ponyge2", "<e> ::= x\n<e> ::= y", "line 2: <e> is already defined on line 1"),
        ("ponyge2", "<e> ::= GE_RANGE:dataset_n_vars", "pass columns="),
        ("ponyge2", "<e> ::= GE_RANGE:99999999999", "from 1 to 100,000"),
        ("ponyge2", "<e> ::=\n", "<e> has no alternatives"),
        ("ponyge2", "", "no rule"),
        ("libge", "# title\n<e> ::= x", "line 1: expected a rule"),
        ("libge", "<e> ::= x\n y", "line 2: continue a rule with a leading bar"),
        ("pony", "<e> ::= x", "did you mean 'ponyge2'"),
    ],
)
def test_bad_grammars(dialect, text, message):
    with pytest.raises(ValueError, match=message):
        Grammar(text, dialect)


def test_a_file_as_notepad_saves_it(tmp_path):
    (path := tmp_path / "g.bnf").write_bytes("\ufeff<a> ::= é\r\n | b\r\n".encode())
    assert Grammar.read(path).rules == Grammar("<a> ::= é\n | b").rules
