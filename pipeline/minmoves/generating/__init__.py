"""Seeded sets of boards."""
