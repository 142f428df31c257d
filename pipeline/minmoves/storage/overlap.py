"""Making sure that an output is none of the run's inputs, however they are reached."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from minmoves.errors import InputError, UsageError, explaining
from minmoves.settings.job import PathName
from minmoves.storage.listing import is_clutter, matches_of
from minmoves.storage.places import STANDARD_STREAM, Place, full_name, place_of


def refuse_overlap(output: Place, inputs: Sequence[PathName], *, is_begun: bool = False) -> None:
    """If this command has begun the output, what a glob finds there is its own and no input."""
    for name in inputs:
        with explaining(InputError, f"cannot read {place_of(name)}"):
            for match, _ in matches_of(name, output if is_begun else None):
                for source in _reached_through(match):
                    _refuse(output, source)


def _reached_through(source: Place) -> Iterator[Place]:
    """Yield the source itself, and the links by which reading it would lead elsewhere."""
    if source == STANDARD_STREAM:
        source = Path("/dev/stdin")
        if source.is_file():
            yield source
    elif source.exists():
        yield source
        if isinstance(source, Path):
            for parent, folders, files in os.walk(source, followlinks=True):
                folders[:] = [name for name in folders if not is_clutter(name)]
                paths = (Path(parent, name) for name in folders + files if not is_clutter(name))
                yield from filter(Path.is_symlink, paths)


def _refuse(output: Place, source: Place) -> None:
    ours, theirs = PurePosixPath(full_name(output)), PurePosixPath(full_name(source))
    are_local = isinstance(output, Path) and isinstance(source, Path)
    if ours == theirs or (
        are_local and output.exists() and source.exists() and Path(ours).samefile(theirs)
    ):
        raise UsageError(f"the output {output} is also the input {source}; choose another")
    if ours.is_relative_to(theirs):
        raise UsageError(f"the output {output} is inside the input folder {source}; choose another")
    if theirs.is_relative_to(ours):
        raise UsageError(f"the input {source} is inside the output {output}; choose another")
