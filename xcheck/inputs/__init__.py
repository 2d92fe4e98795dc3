"""What a command works with: its options, its baseline, and the snapshots that it is given."""
