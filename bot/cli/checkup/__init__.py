"""`gtp doctor`: check an installation, and say how to mend each fault. It changes nothing."""
