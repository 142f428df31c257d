"""A folder a family of puzzles: its `rules`, and apart from them its `search`."""
