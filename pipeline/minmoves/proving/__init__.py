"""`verify --minimal`: the checks that need a search, though they do not trust it."""
