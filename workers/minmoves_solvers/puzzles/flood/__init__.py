"""Flood-It."""
