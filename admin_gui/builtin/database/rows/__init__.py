"""Plans and runs the statements that read and write the rows of records."""
