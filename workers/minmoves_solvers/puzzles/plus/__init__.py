"""Lights Out and Flip Game, which share the plus-shaped press."""
