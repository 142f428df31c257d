"""A second proof that no shorter solution exists. docs/certificates.md explains it.

These checkers take plain arrays, share no code with any search, and trust nothing from one.
"""
