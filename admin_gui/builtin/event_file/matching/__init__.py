"""Works out which file is which after a change. It begins in `match_files`."""
