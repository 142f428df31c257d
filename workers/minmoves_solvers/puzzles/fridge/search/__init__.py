"""Choosing whole rows and columns to flip. docs/toggle-puzzles.md has the mathematics."""
