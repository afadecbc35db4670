"""What is on the disk now: the files' names, contents and changes."""
