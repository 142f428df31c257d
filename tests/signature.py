"""Prints each search's total length, total nodes and a checksum of its moves, as JSON."""

import json
import zlib

from support import pressed, random_cells, solve


def signature():
    sets = {
        "flood 8x8": ("flood", random_cells(1, 200, 8, 8, 6)),
        "flood 14x14": ("flood", random_cells(2, 40, 14, 14, 6)),
        "flood 10x10, many colours": ("flood", random_cells(3, 20, 10, 10, 20)),
        "flood 20x20": ("flood", random_cells(4, 4, 20, 20, 7)),
        "flood 30x30": ("flood", random_cells(7, 3, 30, 30, 7)),
        "lights-out 39x39": ("lights-out", pressed("lights-out", random_cells(5, 5, 39, 39, 2))),
        "fridge 25x25": ("fridge", pressed("fridge", random_cells(6, 3, 25, 25, 2))),
    }
    found = {}
    for name, (puzzle, boards) in sets.items():
        table = solve(boards, puzzle).to_pydict()
        found[name] = [
            sum(table["length"]),
            sum(table["nodes"]),
            zlib.crc32(str(table["moves"]).encode()),
        ]
    return found


if __name__ == "__main__":
    print(json.dumps(signature(), indent=2))
