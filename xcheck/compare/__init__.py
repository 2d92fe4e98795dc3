"""Compares a snapshot with its baseline."""
