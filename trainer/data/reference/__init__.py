"""Find the reference, and pair it with the readings."""
