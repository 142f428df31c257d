"""Contest problems as data, and one engine that solves, makes, validates and checks them all."""
