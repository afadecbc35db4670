"""The adapter's main process, which starts, watches and stops the workers."""
