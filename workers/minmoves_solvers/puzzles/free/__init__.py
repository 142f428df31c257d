"""Flood-It from any cell, as in KAMI: `flood:free`."""
