"""The demo's stand-ins, with all that only tests need of them."""
