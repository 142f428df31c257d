"""Programs that are copied into a Kattis package. They need only the standard library."""
