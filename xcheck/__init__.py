"""xcheck."""
