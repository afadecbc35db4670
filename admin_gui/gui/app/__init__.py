"""Starting the application, and what it knows of the environments."""
