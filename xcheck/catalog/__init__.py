"""What each answer means: value types, the schema's properties and the tables of queries."""
