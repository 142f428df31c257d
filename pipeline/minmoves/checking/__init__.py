"""Judging results and answers by the rules alone. Nothing here imports a search."""
