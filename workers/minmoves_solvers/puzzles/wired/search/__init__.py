"""The lightest solution of a linear system modulo K. docs/variants.md has the method."""
