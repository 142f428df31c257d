"""Flood-It. docs/flood-it.md explains the search and why each cut keeps the answer optimal.

A region is *exposed* if it is flooded or touches the flood. Every solution plays each colour one
last time, when all of it is exposed; that move is *free*, and is made as soon as it can be. The
searches minimise the other, *paid*, moves, and a state is just the set of exposed regions.
"""
