"""Output validator: compares standard input with the jury's answer, word by word.

The problem has one right answer, up to the order of its presses if problem.json says so.
"""

from __future__ import annotations  # a judge's Python may be old

import json
import sys
from itertools import zip_longest
from pathlib import Path
from typing import Any

ACCEPTED, REJECTED = 42, 43


def items_in(content: bytes, problem: dict[str, Any]) -> list[str]:
    words = content.decode("utf-8-sig", "replace").split()
    if not problem["is_any_order"]:
        return words
    return words[:1] + sorted(" ".join(words[at : at + 2]) for at in range(1, len(words), 2))


def difference(output: bytes, answer: bytes, problem: dict[str, Any]) -> str | None:
    for found, wanted in zip_longest(items_in(output, problem), items_in(answer, problem)):
        if found != wanted:
            return f"expected {wanted or 'the end'}, but found {(found or 'the end')[:40]}"
    return None


if __name__ == "__main__":
    settings = json.loads(Path(__file__).with_name("problem.json").read_text("utf-8"))
    jury, feedback = Path(sys.argv[2]), Path(sys.argv[3])
    fault = difference(sys.stdin.buffer.read(), jury.read_bytes(), settings)
    if fault:
        (feedback / "judgemessage.txt").write_text(f"{fault}\n", "utf-8")
    sys.exit(REJECTED if fault else ACCEPTED)
