"""Asks drivers, each in a process of its own."""
