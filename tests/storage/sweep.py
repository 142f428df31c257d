"""Makes each storage operation of a command fail in turn, as SQLite's tests do.

After each failure the output must be the old one or the new one, or else be in the middle of a
change-over and refused. The same command must then end as an undisturbed one does.
"""

import errno
import itertools
import threading
from collections.abc import Callable
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from minmoves.formats import batches
from minmoves.storage import operations
from minmoves.storage.places import files_under, place_of
from storage.stored import ids_in, write_input
from support import cli

OLD, NEW = [0, 1, 2, 3, 4, 5], [8, 7, 6, 9]
_folders = itertools.count()


class Scenario(NamedTuple):
    output: str
    before: list[str]  # commands, to which the output is added
    command: str
    read: Callable = ids_in


class SuddenDeath(BaseException):
    """From here on no operation is carried out, so no clean-up has any effect."""


@contextmanager
def failing(point, *, is_fatal):
    steps, struck, lock = itertools.count(1), [], threading.Lock()

    def announce(step, place):
        with lock:
            if next(steps) == point or (struck and is_fatal):
                struck.append(f"{step} {place}")
                raise SuddenDeath if is_fatal else OSError(errno.EIO, "Input/output error")

    with mock.patch.object(operations, "announce", announce), suppress(SuddenDeath):
        yield struck


def sweep(scenario, root="", *, is_fatal):
    """Returns the number of points that were tried."""
    write_input("old.parquet", OLD)
    write_input("new.parquet", NEW)
    write_input("head.parquet", [*NEW[:2], 1, 2])  # Its first part is that of the new input.
    with mock.patch.object(batches, "BLOCK_ROWS", 3):
        folder, output, old = _prepared(scenario, root)
        code = cli(*scenario.command.split(), "-o", output).code
        new, names = scenario.read(output), _names_in(folder)
        assert code in (0, 1)
        assert new is not None
        for point in itertools.count(1):
            folder, output, _ = _prepared(scenario, root)
            command = (*scenario.command.split(), "-o", output)
            with failing(point, is_fatal=is_fatal) as struck:
                failed = cli(*command)
                assert failed.code == code or "Input/output error" in failed.err, failed.err
            if not struck:
                break
            found, left = scenario.read(output), files_under(folder)
            is_changing = any(Path(name).name.startswith("change") for name in left)
            assert found in (old, new) or is_changing, struck[0]
            assert found in (old, new, None) or scenario.read is not ids_in, struck[0]
            again = cli(*command)
            is_over = found == new and not is_changing and not _is_published_in(left)
            if not (is_over and "--overwrite replaces" in again.err):
                assert again.code == code, (struck[0], again.err)
                assert _names_in(folder) == names, struck[0]
            assert scenario.read(output) == new, struck[0]
    return point - 1


def _prepared(scenario, root):
    name = f"{root}run{next(_folders)}"
    folder, output = place_of(name), f"{name}/{scenario.output}"
    operations.make_folder(folder)
    for command in scenario.before:
        assert cli(*command.split(), "-o", output).code in (0, 1)
    stranger = f"{scenario.output}_notes" if scenario.output.endswith("/") else "notes.txt"
    operations.make_folder((folder / stranger).parent)
    operations.write_whole(folder / stranger, b"precious", folder)
    return folder, output, scenario.read(output)


def _is_published_in(names):
    return any(Path(name).name == "published" for name in names)


def _names_in(folder):
    """All but what a share that dies may leave for good: its lock, and drafts of its records."""
    is_shared = any("share-" in name for name in files_under(folder))
    names = sorted(files_under(folder))
    return [name for name in names if not (is_shared and ("draft-" in name or "lock-" in name))]
