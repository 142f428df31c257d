"""Any puzzle in which a press adds 1 to some cells: `buttons`, and the variants of the others."""
