"""What every search takes and gives, and the meter that limits it."""
