"""The page Contents, which shows what a target holds, and its parts."""
