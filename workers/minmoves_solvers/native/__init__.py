"""The small vocabulary that kernels are written in, and how they are compiled and cached.

Every integer in a kernel is an int64, bitboards too, because Numba turns a mix of signed and
unsigned words into floats. So `>>` copies the top bit: use `shift_down` on a bitboard.
"""
