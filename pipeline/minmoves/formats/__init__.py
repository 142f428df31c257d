"""Files as people have them: one module a family, and `registry` to list them all."""
