"""The lightest of the solutions of a linear system. docs/toggle-puzzles.md has the mathematics."""
