"""Begin and end watches, and say how they stand."""
