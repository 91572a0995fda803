import re
from pathlib import Path

import pytest

import catsieve as cs
from catsieve import tuning
from catsieve.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}


@pytest.mark.parametrize("name", [name for name in PAGES if "```python" in TEXTS[name]])
def test_examples_run(name, request, monkeypatch, tmp_path):
    if "CATSIEVE_DATA" in TEXTS[name]:
        monkeypatch.setenv("CATSIEVE_DATA", str(request.getfixturevalue("public_data").resolve()))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", TEXTS[name], re.DOTALL)
    exec(compile("\n".join(blocks), name, "exec"), {"__name__": "example"})


def test_links_lead_somewhere():
    links = [
        PAGES[name].parent / link
        for name, text in TEXTS.items()
        for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", text)
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_reference_has_every_public_name_and_command():
    commands = [
        f"catsieve {command.name or command.callback.__name__}"
        for group in app.registered_groups
        for command in group.typer_instance.registered_commands
    ]
    assert [
        name for name in [*cs.__all__, *commands] if f"`{name}" not in TEXTS["reference.md"]
    ] == []


def test_the_method_lists_every_constant_with_its_value():
    listed = re.findall(r"`([A-Z_]+)` (\([^)]*\)|\d[\d./e-]*)", TEXTS["method.md"])
    constants = {name: value for name, value in vars(tuning).items() if name.isupper()}
    assert {name: eval(value) for name, value in listed} == constants
