"""What a user may set, each declared once."""
