import re
import runpy
import sys

import pytest

import dao_core
import dao_tmux
from tests.docs.reader import PAGES
from tests.support.project import REPOSITORY


def page(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["commands.md", "configuration.md"])
def test_the_reference_is_current(name):
    script = runpy.run_path(str(REPOSITORY / "scripts" / "references.py"))
    assert page(name) == script["PAGES"][name](), "run scripts/references.py"


@pytest.mark.parametrize("package", [dao_core, dao_tmux])
def test_every_exported_call_exists_and_is_documented(package):
    manual = "".join(path.read_text(encoding="utf-8") for path in PAGES)
    for name in package.__all__:
        assert getattr(package, name)
        assert not name[0].islower() or f"`{name}(" in manual, name


def prose_of(path):
    return re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)


def links_of(path):
    """Each local link as its file and its anchor."""
    text = re.sub(r"`[^`\n]*`", "", prose_of(path))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield (path.parent / file).resolve() if file else path, anchor


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    broken = [
        (file, anchor)
        for file, anchor in links_of(path)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_readme_links_every_page_and_skill():
    readme, *pages = PAGES
    linked = {file for file, _ in links_of(readme)}
    assert {*pages, *REPOSITORY.glob("skills/*/SKILL.md")} - linked == set()


def test_the_library_example_program_runs(project):
    project.dao("init", "--offline")
    folder = REPOSITORY / "examples"
    ran = project.run(sys.executable, folder / "library.py", folder / "proposal.md")
    *_, from_file, from_function = ran.stdout.splitlines()
    assert "| approved |" in from_file and "checklist" in from_file, ran.stderr
    assert from_function.startswith("| Release on Friday evening | rejected | 0% |")
    assert "checklist" not in from_function
