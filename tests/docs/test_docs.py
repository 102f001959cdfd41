import re
import runpy
import sys
from typing import get_args

import pytest

import dao_core
import dao_tmux
from dao_core.config import AgentConfig, Config, Settings
from tests.support.project import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def page(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def keys_of(model, prefix=""):
    for field in model.model_fields.values():
        kind = field.annotation
        if not get_args(kind) and isinstance(kind, type) and issubclass(kind, Settings):
            yield from keys_of(kind, f"{prefix}{field.alias}.")
        else:
            yield prefix + field.alias


def test_the_command_reference_is_current():
    script = runpy.run_path(str(REPOSITORY / "scripts" / "command_reference.py"))
    assert page("commands.md") == script["page"](), "run scripts/command_reference.py"


def test_the_configuration_page_has_every_key_and_no_other():
    documented = re.findall(r"^\| `([\w.]+)` \|", page("configuration.md"), re.MULTILINE)
    assert sorted(documented) == sorted([*keys_of(Config), *keys_of(AgentConfig)])


def test_the_configuration_example_loads(project):
    project.write(".dao/config.json", examples("configuration.md", "json")[0])
    assert dao_core.load_config(project.root / ".dao").deliberation.rounds == 3


@pytest.mark.parametrize("package", [dao_core, dao_tmux])
def test_every_exported_call_exists_and_is_documented(package):
    manual = "".join(path.read_text(encoding="utf-8") for path in PAGES)
    for name in package.__all__:
        assert getattr(package, name)
        assert not name[0].islower() or f"`{name}(" in manual, name


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_library_example_on_its_page_runs(project):
    project.dao("init", "--offline")
    ran = project.run(sys.executable, "-c", examples("library.md", "python")[0])
    assert ran.stdout.splitlines()[-1] == "rejected 0", ran.stderr


def test_the_library_example_program_runs(project):
    project.dao("init", "--offline")
    folder = REPOSITORY / "examples"
    ran = project.run(sys.executable, folder / "library.py", folder / "proposal.md")
    *_, from_file, from_function = ran.stdout.splitlines()
    assert "| approved |" in from_file and "checklist" in from_file, ran.stderr
    assert from_function.startswith("| Release on Friday evening | rejected | 0% |")
    assert "checklist" not in from_function
