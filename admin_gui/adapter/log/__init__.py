"""Writing and reading sqlrep.log."""
