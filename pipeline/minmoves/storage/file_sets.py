"""An output that is a set of small files in a folder, such as a judge's tests."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from minmoves.errors import RunError, explaining
from minmoves.storage import operations
from minmoves.storage.changeover import Change
from minmoves.storage.locks import sole_writer
from minmoves.storage.sources import UNFINISHED_SUFFIX
from minmoves.storage.state import Flags, Found, State, decide
from minmoves.storage.work_files import change_record, lock_name, remove_files

_WORK = f".minmoves{UNFINISHED_SUFFIX}"


class NewFile(NamedTuple):
    text: str
    is_program: bool = False


def write_file_set(
    folder: Path,
    command: str,
    make: Callable[[], dict[str, NewFile]],
    old_names: Callable[[], list[str]],
    *,
    overwrite: bool,
) -> None:
    """Replace the files that `old_names` lists by those that `make` gives, all or none."""
    work = folder / _WORK
    record = work / change_record(None)

    def refuse_to_replace() -> None:
        if not record.exists() and old_names():
            refusal = "already holds tests; --overwrite replaces them"
            decide(Found(folder, State.FINISHED, refusal), Flags(overwrite))

    def tidy() -> None:
        if not record.exists():
            remove_files(folder, [f"{_WORK}/{path.name}" for path in work.iterdir()])

    with explaining(RunError, f"cannot write {folder}"):
        refuse_to_replace()
        files = make()
        operations.make_folder(work)
        with sole_writer(work / lock_name(None), folder):
            try:
                if record.exists():
                    (earlier := Change.read(record)).apply(folder, work)
                    operations.remove(record)
                    if earlier.command == command:
                        return
                refuse_to_replace()
                moved = {name: f"{_WORK}/{number}.staged" for number, name in enumerate(files)}
                for name, (text, is_program) in files.items():
                    mode = 0o755 if is_program else 0
                    operations.write_whole(folder / moved[name], text.encode(), work, mode=mode)
                removed = sorted(set(old_names()) - files.keys())
                Change(command, [], removed, moved, {}, is_alone=False).commit(folder, record)
                operations.remove(record)
            finally:
                operations.clean_up(folder, tidy)
