"""A run, from its input to its published results."""
