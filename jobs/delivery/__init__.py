"""Send what is queued."""
