"""The child process that loads a package, and the memory of what scans found."""
