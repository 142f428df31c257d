"""The manual's commands, run as written."""

import csv
import json
import re
import shutil
import sys
from dataclasses import fields
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from command_reference import command_reference
from manual import PAGES, blocks_of, run_block, run_script
from minmoves.settings.job import Job
from support import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _as_in_a_clone():
    for folder in ("data", "configs"):
        shutil.copytree(ROOT / folder, folder)


def run_page(page):
    """A block of text shows some of what the blocks before it print."""
    printed = ""
    for block in blocks_of(page):
        assert block.language in ("sh", "python", "text"), f"nothing runs {block.code}"
        if block.language == "text":
            assert block.code in printed
        elif not block.is_marked:
            printed += run_block(block)
    return printed


@pytest.mark.parametrize("page", list(filter(blocks_of, PAGES[1:])), ids=lambda page: page.name)
def test_every_block_runs_or_is_marked(page):
    run_page(page)


@pytest.mark.parametrize("name", ["contest-setter", "researcher", "game-maker", "reference-files"])
def test_each_walk_through_is_run_whole_and_shows_what_it_prints(name):
    blocks = blocks_of(ROOT / "docs" / f"{name}.md")
    assert [block.language for block in blocks].count("sh") >= 3
    assert "text" in [block.language for block in blocks]
    assert not any(block.is_marked for block in blocks)


def test_the_command_reference_is_current():
    """After a change to a command or a flag: make reference"""
    assert (ROOT / "docs" / "commands.md").read_text() == command_reference()


def test_the_readmes_first_tables_are_an_input_and_its_result():
    tables = re.findall(r"(?m)(?:^\|.*\n)+", (ROOT / "README.md").read_text())[:2]
    boards, shown = (
        [
            [cell.strip() for cell in line.split("|")[1:-1]]
            for line in text.splitlines()
            if "---" not in line
        ]
        for text in tables
    )
    Path("boards.csv").write_text("".join(",".join(row) + "\n" for row in boards))
    run_script("minmoves solve boards.csv -o answers.csv")
    found = csv.DictReader(Path("answers.csv").read_text().splitlines())
    assert [[row[name] for name in shown[0]] for row in found] == shown[1:]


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
    printed = run_page(ROOT / "README.md")
    assert "bin/pytest" in printed
    reference = pq.read_table("data/sample-answers.parquet")
    assert pq.read_table("build/answers.parquet").select(reference.column_names) == reference
    assert Path("build/report.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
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


def test_the_slurm_script_for_one_task_needs_the_number_of_shares():
    task = (
        "SLURM_ARRAY_TASK_COUNT=1 SLURM_ARRAY_TASK_MAX=1 SLURM_ARRAY_TASK_ID=1 sh configs/slurm.sh"
    )
    run_script(f"{task} data/levels.csv out/  # exits with 2\n{task} data/levels.csv out/ 2")
    assert json.loads(run_script("minmoves status out --json"))["missing_shares"] == [0]
