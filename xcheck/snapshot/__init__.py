"""What a machine answered, in memory and on disk."""
