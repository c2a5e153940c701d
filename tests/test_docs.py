"""The examples in the README and the manual run as they are written."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from fastgp.cli import main

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    text = page.read_text(encoding="utf-8")
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        (tmp_path / "example.py").write_text(code, encoding="utf-8")
        runpy.run_path("example.py")
    for command in re.findall(
        r"^(?:uv run )?fastgp ((?:fit|predict|runs?) [^>\n]*)", text, re.MULTILINE
    ):
        assert main(shlex.split(command)) == 0


def test_the_example_loop_finds_its_formula():
    assert runpy.run_path(str(ROOT / "examples/own_loop.py"))["rule"].bound < 1e-12
