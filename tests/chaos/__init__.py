"""Real processes under random faults: `make chaos`."""
