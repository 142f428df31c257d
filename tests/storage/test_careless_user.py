"""A state machine plays a hurried user, and a dictionary says what each output must hold.

It knows the product only through its command line, so it can be pointed at any release.
"""

import itertools
import json
import os
import shutil
import tempfile
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from minmoves.formats import batches
from storage.stored import files_in, ids_in, write_input
from support import cli, write

DATASET, FILE = "ds/", "out.csv"
STRANGERS = ["ds/notes.txt", "ds/_old=1/part-00000000.parquet", "ds/k=a/x.md"]
FLAGS = st.lists(
    st.sampled_from(
        [
            *["--overwrite"] * 3,
            *["--update"] * 3,
            "--reference",
            "--restart",
            "--node-limit 1",
            "--partition-by k",
            "--partition-by status",
            "--puzzle flip",  # which the input contradicts
        ]
    ),
    max_size=2,
    unique=True,
)
SHARES = st.sampled_from(["--part 0/1", "--part 0/2", "--part 1/2"])
STOPS = st.none() | st.tuples(st.integers(1, 30), st.booleans())


def read(output):
    """A folder that is no dataset may well be read as a collection of the strangers in it."""
    has_strangers = any(Path(name).exists() for name in (*STRANGERS, "ds/size=5"))
    is_a_collection = has_strangers and not Path("ds/_minmoves.json").exists()
    return None if output == DATASET and is_a_collection else ids_in(output)


class Killed(BaseException):
    pass


@contextmanager
def killed_at(point):
    """From that rename or deletion on, none is carried out."""
    calls, struck = itertools.count(1), []

    def guarded(original):
        def call(path, *arguments, **keywords):
            if "minmoves." not in str(path).replace("_minmoves.", "") and (
                struck or next(calls) == point
            ):
                struck.append(path)
                raise Killed
            return original(path, *arguments, **keywords)

        return call

    with ExitStack() as stack, suppress(Killed):
        for name in ("replace", "unlink", "rmdir"):
            stack.enter_context(mock.patch.object(os, name, guarded(getattr(os, name))))
        yield struck


class CarelessUser(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory(dir=".")))
        self.folder = self.folder.resolve()
        (self.folder / "here").mkdir()
        self.stack.enter_context(chdir(self.folder / "here"))
        self.stack.enter_context(mock.patch.object(batches, "BLOCK_ROWS", 3))
        self.ids, self.kind = list(range(8)), pa.int64()
        self.holds = dict.fromkeys((DATASET, FILE))  # the ids of the finished output, if any
        self.may_become = {DATASET: [], FILE: []}  # what stopped runs were about to publish
        self.is_damaged = False
        self.precious = {}
        self.save_input()

    def teardown(self):
        self.stack.close()

    def save_input(self):
        write_input("in.parquet", self.ids, self.kind)
        self.precious["in.parquet"] = Path("in.parquet").read_bytes()

    @initialize(commands=st.sampled_from([[], [""], ["--part 0/2"], ["--part 0/2", "--part 1/2"]]))
    def begin(self, commands):
        for flags in commands:
            self.run(DATASET, [flags], None)

    @rule(output=st.sampled_from([DATASET, DATASET, FILE]), flags=FLAGS, stop=STOPS)
    def solve(self, output, flags, stop):
        self.run(output, flags, stop)

    @rule(share=SHARES, flags=st.just([]) | FLAGS, stop=STOPS)
    def solve_a_share(self, share, flags, stop):
        self.run(DATASET, [share, *flags], stop)

    def run(self, output, flags, stop):
        command = ("solve", "in.parquet", "-o", output, *" ".join(flags).split())
        if stop is None:
            self.check(output, command, cli(*command))
            return
        point, is_repeated = stop
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        shutil.copytree(".", self.folder / "copy", symlinks=True)
        with killed_at(point) as struck:
            outcome = cli(*command)
        if not struck:
            self.check(output, command, outcome)
            return
        self.may_become[output].append(self.ids)
        found = read(output)
        assert found in (None, self.holds[output], *self.may_become[output]), "a mixture is read"
        if found not in (None, self.holds[output]):
            self.holds[output] = found
        if is_repeated:
            again = cli(*command)
            if again.code == 2 and not (found == self.ids and "exists" in again.err):
                with chdir(self.folder / "copy"):
                    assert cli(*command).code == 2, f"it does not carry on: {again.err}"
            self.check(output, command, again)

    def check(self, output, command, outcome):
        before, found, pending = self.holds[output], read(output), self.may_become[output]
        is_doubtful = pending or (self.is_damaged and output == DATASET)
        if outcome.code == 2:
            assert found == before or (is_doubtful and found in (None, *pending)), (
                "a refused run changed the output"
            )
        elif "--part" in command:
            assert found in (None, self.ids, *pending), "shares mixed two inputs"
            assert found == before or before is None or is_doubtful, "a share replaced the dataset"
        else:
            assert found == self.ids, "the output is not the input's rows"
            is_asked = "--overwrite" in command or "--update" in command
            assert found == before or before is None or is_asked or pending, (
                "it was replaced unasked"
            )
            self.may_become[output] = []
            self.is_damaged &= output != DATASET
        if outcome.code == 1:
            assert "--node-limit" in command, "rows are left open though there is no limit"
        if found is not None:
            self.holds[output] = found

    @rule(output=st.sampled_from([DATASET, FILE]))
    def look(self, output):
        before, found = files_in("."), read(output)
        is_current = cli("solve", "in.parquet", "-o", output, "--check").code == 0
        assert found == self.ids or not is_current, "a stale output passes the check"
        assert is_current or found != self.ids, "a current output fails the check"
        status = cli("status", output, "--json")
        if status.code == 0 and json.loads(status.out)["state"] == "finished" and found:
            assert json.loads(status.out)["rows"] == len(found)
        assert files_in(".") == before, "looking changed something"

    @rule(
        output=st.sampled_from([DATASET, FILE]),
        page=st.sampled_from(["page.html", "ds/page.html", FILE]),
        flags=st.sampled_from([[], ["--overwrite"]]),
    )
    def write_a_report(self, output, page, flags):
        before = files_in(".")
        is_written = cli("report", output, "-o", page, *flags).code == 0
        changed = {name for name, _ in files_in(".").items() ^ before.items()}
        assert changed <= ({page} if is_written else set()), "a report changed something else"
        assert flags or page not in before or not is_written, "a page was replaced unasked"
        if is_written and page.startswith(DATASET):
            Path(page).unlink()

    @rule(edit=st.sampled_from(["swap", "swap", "append", "shorten", "retype", "touch"]))
    def edit_the_input(self, edit):
        if edit == "swap":
            self.ids = [self.ids[index ^ 1] for index in range(len(self.ids))]
        elif edit == "append" and len(self.ids) < 14:
            self.ids = [*self.ids, *sorted(set(range(16)) - set(self.ids))[:2]]
        elif edit == "shorten" and len(self.ids) > 2:
            self.ids = self.ids[:-2]
        elif edit == "retype":
            self.kind = pa.uint64() if self.kind == pa.int64() else pa.int64()
        self.save_input()

    def parts(self):
        found = Path(DATASET).glob("**/part-*.parquet")
        return sorted(path for path in found if str(path) not in self.precious)

    @precondition(lambda self: self.parts())
    @rule(how=st.sampled_from(["delete", "copy", "flip"]), which=st.integers(0, 5))
    def damage_a_part(self, how, which):
        parts = self.parts()
        part, other = parts[which % len(parts)], parts[(which + 1) % len(parts)]
        content = bytearray(part.read_bytes())
        content[len(content) // 9] ^= 1
        part.unlink() if how == "delete" else write(
            part, other.read_bytes() if how == "copy" else bytes(content)
        )
        self.is_damaged = True
        found = read(DATASET)
        assert found in (None, self.holds[DATASET]), "a damaged part is read"

    @rule(name=st.sampled_from(STRANGERS))
    def drop_a_stranger(self, name):
        self.precious[name] = write(name, self.precious["in.parquet"]).read_bytes()

    @precondition(lambda self: not Path("ds/size=5").exists())
    @rule()
    def keep_another_dataset_inside(self):
        assert cli("solve", "in.parquet", "-o", "other/").code == 0
        Path(DATASET).mkdir(exist_ok=True)
        Path("other").rename("ds/size=5")
        self.precious |= {f"ds/size=5/{n}": text for n, text in files_in("ds/size=5").items()}

    @precondition(lambda self: self.holds[DATASET])
    @rule()
    def solve_the_output_through_a_link(self):
        with suppress(FileExistsError):
            Path("links").mkdir()
            Path("links/old").symlink_to("../ds")
        before = files_in(DATASET)
        cli("solve", "links", "-o", DATASET, "--overwrite")
        assert files_in(DATASET) == before, "a run changed its own input"

    @invariant()
    def strangers_and_inputs_are_left_alone(self):
        for name, content in self.precious.items():
            assert Path(name).exists(), f"{name} was deleted"
            assert Path(name).read_bytes() == content

    @invariant()
    def the_manifest_tells_the_truth(self):
        manifest = Path(DATASET, "_minmoves.json")
        if manifest.exists() and not self.is_damaged:
            facts = json.loads(manifest.read_text())
            assert facts["settings"]["node_limit"] or not facts["counts"]["bounded"]
            paths = [Path(DATASET, file["name"]) for part in facts["parts"] for file in part]
            assert len({pq.read_schema(path).field("id").type for path in paths}) == 1


@pytest.mark.slow
def test_a_careless_user():
    examples = settings().max_examples // 4
    run_state_machine_as_test(
        CarelessUser, settings=settings(max_examples=examples, stateful_step_count=20)
    )
