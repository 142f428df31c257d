"""Judging the answers of other people and programs."""
