"""The manual's commands, run as written."""

import os
import re
import shutil
import sys
from dataclasses import fields
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from minmoves.settings.job import Job
from processes import finished
from support import ROOT

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ON_PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE
    )


def run_script(script):
    script = re.sub(
        r"(?m)^(.*)  # exits with (\d)$", r"code=0; \1 || code=$?; [ $code = \2 ]", script
    )
    return finished("bash", "-euc", script, environment=ON_PATH).out


@pytest.fixture(autouse=True)
def _as_in_a_clone():
    for folder in ("data", "configs"):
        shutil.copytree(ROOT / folder, folder)


@pytest.mark.parametrize("name", ["contest-setter", "researcher", "game-maker"])
def test_walk_throughs(name):
    """Each page shows some of what its commands print."""
    page = f"docs/{name}.md"
    assert len(blocks(page, "sh")) >= 3
    printed = run_script("".join(blocks(page, "sh")))
    assert blocks(page, "text")
    assert [shown for shown in blocks(page, "text") if shown not in printed] == []


def test_the_walk_through_of_references():
    page, printed = (ROOT / "docs/references.md").read_text(), ""
    author = "export GIT_{AUTHOR,COMMITTER}_{NAME=tests,EMAIL=tests@example.invalid}\n"
    for language, code in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page):
        is_shell = language == "sh"
        printed += (
            run_script(author + code) if is_shell else finished(sys.executable, "-c", code).out
        )
    assert len(shown := blocks("docs/references.md", "text")) == 2
    assert [text for text in shown if text not in printed] == []


def test_the_demos_packages_are_those_of_the_lock():
    run, every = (
        set(re.findall(r"(?m)^\S+==\S+", (ROOT / name).read_text()))
        for name in ("requirements-run.lock", "requirements.lock")
    )
    assert set() < run < every


def test_the_readme():
    """This run stands in for the set-up, and `make test` is only spelled out: we are inside it."""
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, name)
    Path(".venv/bin").mkdir(parents=True)
    Path(".venv/bin/minmoves").symlink_to(Path(sys.executable).with_name("minmoves"))
    for name in ("bin/activate", "installed"):
        Path(".venv", name).touch()
    printed = run_script(
        "".join(blocks("README.md", "sh")).replace("make test", "make --dry-run test")
    )
    assert "bin/pytest" in printed
    reference = pq.read_table("data/sample-answers.parquet")
    assert pq.read_table("build/answers.parquet").select(reference.column_names) == reference


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/variants.md"])
def test_python_examples(page):
    (example,) = blocks(page, "python")
    assert finished(sys.executable, "-c", example).err == ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [
                heading.lower().replace(" ", "-").replace("`", "") for heading in headings
            ]


def test_the_example_job_file_lists_every_setting():
    keys = re.findall(r"(?m)^(?:# )?(\w+) = ", Path("configs/example.toml").read_text())
    assert sorted(keys) == sorted(field.name for field in fields(Job))


def test_the_slurm_script():
    task = (
        "SLURM_ARRAY_TASK_COUNT=2 SLURM_ARRAY_TASK_ID=$n sh configs/slurm.sh data/levels.csv out/"
    )
    run_script(f"for n in 1 0; do {task}; done; minmoves verify out")
    assert len(pq.read_table("out")) == 7
