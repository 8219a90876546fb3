"""The rules of GTP 1.0 as pure functions: no I/O and no clock."""
