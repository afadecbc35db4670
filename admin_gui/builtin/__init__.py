"""The built-in sources and targets. Each system has a folder, and all stand on the SDK alone."""
