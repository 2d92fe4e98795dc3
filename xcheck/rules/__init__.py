"""Rules that judge one snapshot. They are pure functions of it."""
