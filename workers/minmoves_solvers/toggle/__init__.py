"""Flip Game, Lights Out and the refrigerator. docs/toggle-puzzles.md has the mathematics.

Presses commute and cancel, so a solution is a set: one solution of a linear system over GF(2), plus
any null vector. The work is to find the lightest.
"""
