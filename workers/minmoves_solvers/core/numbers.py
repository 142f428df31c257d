"""What the integers in kernels stand for. To the compiler, each is an int64."""

from typing import TypeAlias

Bitboard: TypeAlias = int  # a set of up to 64 cells, lines or vectors
Colour: TypeAlias = int
Region: TypeAlias = int
Depth: TypeAlias = int  # a number of paid moves
Lane: TypeAlias = int  # a state's place in a block
