"""The manual's examples run, in a copy of the demo's folder, and its links lead somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest
from typer.main import get_command

from multibio.matchers import catalogue
from multibio.pipeline.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = {path.relative_to(ROOT).as_posix(): path for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}
EXAMPLE = re.compile(r"^ *```(python|console)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


@pytest.mark.parametrize("page", sorted(page for page in PAGES if EXAMPLE.search(text_of(page))))
def test_examples_run(page, demo, cli, tmp_path, monkeypatch):
    makes_demo = "$ multibio demo" in text_of(page)
    monkeypatch.chdir(tmp_path if makes_demo else shutil.copytree(demo[0], tmp_path / "demo"))
    monkeypatch.setitem(sys.modules, "example", example := ModuleType("example"))
    monkeypatch.setitem(catalogue(), "face", dict(catalogue()["face"]))  # an example registers a matcher
    for language, code in EXAMPLE.findall(text_of(page)):
        if language == "python":
            exec(compile(code, page, "exec"), vars(example))
        else:
            for command in re.findall(r"^ *\$ (.*)", code.replace("\\\n", " "), re.MULTILINE):
                program, *words = shlex.split(command, comments=True)
                if program == "cd":
                    monkeypatch.chdir(*words)
                elif program == "multibio":
                    run = cli(*words)
                    assert run.exit_code == 0 or run.stdout.startswith("no-match"), (command, run.output)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", EXAMPLE.sub("", text_of(page))):
        file = PAGES[page].parent / target if target else PAGES[page]
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_every_command_and_option_is_documented():
    def words(command):
        yield from (name for parameter in command.params for name in parameter.opts if name.startswith("--"))
        for name, child in getattr(command, "commands", {}).items():
            yield name
            yield from words(child)

    manual = " ".join(map(text_of, PAGES))
    assert [word for word in words(get_command(app)) if word not in manual] == []
