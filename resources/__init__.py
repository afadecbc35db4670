"""Icons and the schema of context.xml."""
