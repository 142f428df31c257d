"""What state an output is in, and what a command may do with it.

Nothing else guesses at either. `read_state` only looks, and `decide` looks the answer up in one
table, so a command that is refused has touched nothing.
"""

import zlib
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from minmoves.errors import UsageError
from minmoves.storage import work_files
from minmoves.storage.datasets import (
    FORMAT_VERSION,
    MANIFEST,
    WORK,
    Contents,
    index_of,
    is_marked,
)
from minmoves.storage.places import Place, chunks_of, files_under
from minmoves.storage.work_files import DESCRIPTION, PUBLISHED, SHARE_RECORD, read_record


class State(Enum):
    ABSENT = auto()
    UNFINISHED = auto()
    FINISHED = auto()  # also a dataset that has been damaged since
    SOME_SHARES = auto()  # made with --part, and not yet whole
    ALL_SHARES = auto()
    CHANGING_OVER = auto()
    NOT_OURS = auto()


class Action(Enum):
    CARRY_ON = auto()  # write what is not there yet
    REPLACE = auto()  # make a new output beside the old, and change over when it is whole
    FINISH_CHANGE = auto()  # and then decide again
    REFUSE = auto()


CARRY_ON, REPLACE, FINISH_CHANGE, REFUSE = Action

# fmt: off
_ACTIONS = {
    #                     no flag    --restart  --update   --overwrite --part
    State.ABSENT:        (CARRY_ON,  CARRY_ON,  CARRY_ON,  CARRY_ON,   CARRY_ON),
    State.UNFINISHED:    (CARRY_ON,  CARRY_ON,  CARRY_ON,  CARRY_ON,   REFUSE),
    State.FINISHED:      (REFUSE,    REFUSE,    REPLACE,   REPLACE,    REFUSE),
    State.SOME_SHARES:   (REFUSE,    REPLACE,   REFUSE,    REPLACE,    CARRY_ON),
    State.ALL_SHARES:    (REFUSE,    REFUSE,    REPLACE,   REPLACE,    CARRY_ON),
    State.CHANGING_OVER: (FINISH_CHANGE,) * 5,
    State.NOT_OURS:      (REFUSE,) * 5,
}
# fmt: on


@dataclass(frozen=True)
class Flags:
    overwrite: bool = False
    restart: bool = False
    share: int | None = None
    update: bool = False


@dataclass(frozen=True)
class Found:
    place: Place
    state: State
    objection: str = ""  # why it is not ours; it follows the output's name in a sentence


def read_state(place: Place, work: Place, share: int | None = None) -> Found:
    """Look at an output. A dataset has its work folder inside it, and a file has it elsewhere."""
    if objection := _lies_in_a_dataset(place, is_dataset=work == place / WORK):
        return Found(place, State.NOT_OURS, objection)
    return _of_dataset(place, share) if work == place / WORK else _of_file(place, work)


def decide(found: Found, flags: Flags) -> Action:
    """Look the action up in the table, and raise a refusal."""
    given = (True, flags.restart, flags.update, flags.overwrite, flags.share is not None)
    column = max(place for place, is_given in enumerate(given) if is_given)
    action = _ACTIONS[found.state][column]
    if action is REFUSE:
        raise UsageError(f"{found.place} {found.objection or _refusal(found.state, flags)}")
    return action


def stamp_of_output(file: Place, draft: Path | None = None) -> str:
    """Tell one version of a file from another, in a way that a rename leaves as it is.

    With a draft, this is the stamp that a bucket's file will have once that is uploaded.
    """
    if isinstance(file, Path):
        status = file.stat()
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    size = checksum = 0
    for chunk in chunks_of(draft or file):
        size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
    return f"{size} {checksum}"


def publisher_of(file: Place, work: Place) -> str | None:
    """Name the command that put this very file in place but did not get to clear up."""
    try:
        stamp, _, command = (work / PUBLISHED).read_bytes().decode().partition("\n")
        return command if stamp == stamp_of_output(file) else None
    except (FileNotFoundError, ValueError):
        return None


def _refusal(state: State, flags: Flags) -> str:
    if flags.share is None and state is State.SOME_SHARES:
        return "exists, as an unfinished set of shares; --overwrite replaces it"
    if flags.share is None:
        return "exists; --overwrite replaces it"
    if state is State.UNFINISHED:
        return "holds an unfinished run that was begun without --part; finish it or remove it first"
    return "exists, and was not made with --part; remove it first"


def _of_file(file: Place, work: Place) -> Found:
    if not file.exists():
        has_work = work_files.parts_begun(files_under(work))
        return Found(file, State.UNFINISHED if has_work else State.ABSENT)
    if not file.is_file():
        return Found(file, State.NOT_OURS, "is not a plain file; the output must be one")
    return Found(file, State.FINISHED if publisher_of(file, work) is None else State.CHANGING_OVER)


def _of_dataset(folder: Place, share: int | None) -> Found:
    if folder.is_file():
        return Found(folder, State.NOT_OURS, "is a file, not a folder")
    contents = Contents.of(folder)
    if contents.work & {work_files.change_record(None), work_files.change_record(share)}:
        return Found(folder, State.CHANGING_OVER)
    version = (read_record(folder / MANIFEST) or {}).get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        return Found(folder, State.NOT_OURS, "was written by a later release of minmoves")
    description = read_record(folder / WORK / DESCRIPTION)
    if "shares" in description if description else any(map(SHARE_RECORD.fullmatch, contents.work)):
        return Found(folder, State.ALL_SHARES if contents.has_manifest else State.SOME_SHARES)
    if contents.has_manifest:
        return Found(folder, State.FINISHED)
    if DESCRIPTION in contents.work or work_files.parts_begun(contents.work):
        return Found(folder, State.UNFINISHED)
    if any(is_marked(folder / name) for name in contents.sizes if index_of(name) is not None):
        return Found(folder, State.FINISHED)
    if strangers := [*contents.closed, *sorted(contents.sizes)]:
        objection = f"holds {strangers[0]}, which is no part of a dataset there; choose another"
        return Found(folder, State.NOT_OURS, objection)
    return Found(folder, State.ABSENT)


def _lies_in_a_dataset(place: Place, *, is_dataset: bool) -> str | None:
    """A file may lie beside a dataset's own, but a dataset there would be read as part of it."""
    real = place.resolve() if isinstance(place, Path) else place
    if is_dataset or real.name == MANIFEST or index_of(real.name) is not None:
        for parent in real.parents if is_dataset else real.parents[:2]:
            if (parent / MANIFEST).exists() or (parent / WORK / DESCRIPTION).exists():
                return f"would lie inside the dataset {parent}; choose another"
    return None
