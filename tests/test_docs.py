"""The docs' Python examples run, and their links and commands exist."""

import re
import shlex
from pathlib import Path

import pytest
from forked import python
from typer.main import get_command

from knowsim._cli import build_app

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(text, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(PAGES[p], "python")], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(PAGES[page], "python")), encoding="utf-8")
    done = python("example.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    broken = []
    for page, text in PAGES.items():
        for target, anchor in re.findall(
            r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"(?s)```.*?```", "", text)
        ):
            path = (page.parent / target).resolve() if target else page
            if not path.exists() or (anchor and anchor not in anchors(PAGES.get(path, ""))):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert not broken
    assert not [
        p.name for p in PAGES if p.parent != ROOT and f"docs/{p.name}" not in PAGES[ROOT / "README.md"]
    ]


def test_commands_and_their_flags_exist():
    root, unknown, seen = get_command(build_app()), [], 0
    for page, text in PAGES.items():
        lines = "\n".join(blocks(text, "sh|bash|console|shell")).replace("\\\n", " ")
        for line in re.findall(r"^(?:\$ )?knowsim ([^|>\n]*)", lines, re.MULTILINE):
            command, words = root, shlex.split(line, comments=True)
            while hasattr(command, "commands") and words and not words[0].startswith("-"):
                command = command.commands[words.pop(0)]
            flags = {"--help", *(name for one in command.params for name in (*one.opts, *one.secondary_opts))}
            unknown += [
                f"{page.name}: {w}" for w in words if w.startswith("--") and w.split("=")[0] not in flags
            ]
            seen += 1
    assert seen
    assert not unknown
