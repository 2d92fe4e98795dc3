"""The depth `trials`: what the driver claims, against what it does."""
