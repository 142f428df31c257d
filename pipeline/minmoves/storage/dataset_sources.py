"""Reading a dataset by its manifest, which says what each part must be."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

from minmoves.errors import InputError
from minmoves.storage.datasets import (
    MANIFEST,
    WORK,
    Manifest,
    PartFile,
    Partitioned,
    index_of,
    is_hidden,
    part_name,
)
from minmoves.storage.places import Place, files_under
from minmoves.storage.sources import Source
from minmoves.storage.work_files import CHANGE_RECORD
from minmoves_solvers.core.wording import counted

log = logging.getLogger(__name__)

_NO_DATA = (".md", ".html", ".png", ".svg", ".pdf", ".log", "readme", "license", "licence")


def unfinished(folder: object) -> InputError:
    cause = f"it has no {MANIFEST}; run its command again to finish it"
    return InputError(f"{folder} is an unfinished dataset: {cause}")


def sources_of_dataset(folder: Place, present: set[str], only: str = "") -> Iterator[Source]:
    """Yield a source for each part. With `only`, keep to the files in that partition's folder."""
    manifest = Manifest.of(folder)
    _warn_of_unlisted(folder, present - manifest.files.keys())
    for index, all_files in enumerate(manifest.parts):
        files = [file for file in all_files if file.name.startswith(only)]
        for file in files:
            if file.name not in present:
                raise InputError(f"{folder}: its part {file.name} is missing")
        if manifest.partition_by is None:
            yield source_of_part(folder, files[0])
        elif files or not only:
            spread = Partitioned(manifest.schema, manifest.partition_by, tuple(files))
            name, rows = str(folder / part_name(index)), sum(file.rows for file in files)
            yield Source(name, folder.absolute(), rows=rows, partitioned=spread)


def source_of_part(folder: Place, file: PartFile) -> Source:
    place = folder / file.name
    return Source(str(place), place.absolute(), rows=file.rows, listed=file)


class LooseParts:
    """Finds the manifest's entry for a part that was named by itself, or matched by a glob."""

    def __init__(self) -> None:
        self._listed: dict[Place, dict[str, PartFile] | None] = {}

    def checked(self, source: Source) -> Source:
        place = source.path
        if index_of(place.name) is None:
            return source
        folder, name = place.parent, place.name
        if "=" in folder.name and self._files_of(folder) is None:
            folder, name = folder.parent, f"{folder.name}/{name}"
        files = self._files_of(folder)
        if files is None:
            return source
        if name not in files:
            log.warning("%s is not in the manifest of the dataset that it lies in", source.name)
            return source
        return replace(source, rows=files[name].rows, listed=files[name])

    def _files_of(self, folder: Place) -> dict[str, PartFile] | None:
        if folder not in self._listed:
            has_manifest = (folder / MANIFEST).exists()
            if not has_manifest and any(map(CHANGE_RECORD.fullmatch, files_under(folder / WORK))):
                raise unfinished(folder)
            self._listed[folder] = Manifest.of(folder).files if has_manifest else None
        return self._listed[folder]


def _warn_of_unlisted(folder: Place, names: Iterable[str]) -> None:
    data = sorted(
        name
        for name in names
        if not any(map(is_hidden, name.split("/"))) and not name.lower().endswith(_NO_DATA)
    )
    if data:
        others = f" and {counted(len(data) - 1, 'other file')}" if data[1:] else ""
        log.warning(
            "%s: its manifest does not list %s%s, which minmoves passes over but others may read",
            *(folder, data[0], others),
        )
