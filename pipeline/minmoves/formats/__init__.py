"""Files as people have them: one module a family, and `catalog` to list them all."""
