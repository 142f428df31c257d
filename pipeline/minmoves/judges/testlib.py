"""The checker's files and its report, as testlib has them."""

from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from minmoves.errors import InputError, RunError, explaining
from minmoves.formats.judge_problems import problem_named
from minmoves.judges.replies import Ruling, Verdict, check
from minmoves.storage.listing import open_sources
from minmoves.storage.operations import write_in_place
from minmoves.storage.overlap import refuse_overlap

_OUTCOMES = {
    Ruling.ACCEPTED: "accepted",
    Ruling.WRONG: "wrong-answer",
    Ruling.MALFORMED: "presentation-error",
    Ruling.FAULTY_TEST: "fail",
}


def check_files(name: str, test: Path, output: Path, answer: Path) -> Verdict:
    """A missing output is the contestant's fault; any other missing file is the jury's."""
    problem = problem_named(name)
    if folders := [path for path in (test, output, answer) if path.is_dir()]:
        return Verdict(Ruling.FAULTY_TEST, f"{folders[0]} is a folder, not a file")
    outputs = [output] if output.exists() or str(output) == "-" else []
    try:
        with open_sources([test, answer, *outputs]) as (given, jury, *theirs):
            return check(problem, given, next(iter(theirs), None), jury)
    except InputError as error:
        return Verdict(Ruling.FAULTY_TEST, str(error))


def write_report(verdict: Verdict, path: Path, inputs: Sequence[Path], *, is_xml: bool) -> None:
    text, encoding = verdict.reason, "utf-8"
    if is_xml:
        encoding = "windows-1251"
        head = f'<?xml version="1.0" encoding="{encoding}"?>'
        text = f'{head}<result outcome = "{_OUTCOMES[verdict.ruling]}">{escape(text)}</result>\n'
    with explaining(RunError, f"cannot write {path}"):
        refuse_overlap(path, inputs)
        # A judge's sandbox may hand us a pipe, or a file in a folder that is not ours to write.
        write_in_place(path, text.encode(encoding, "xmlcharrefreplace"))
