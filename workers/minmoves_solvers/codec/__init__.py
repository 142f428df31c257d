"""Arrow columns to cells, and results to Arrow columns."""
