"""`python -m admin_gui` is the `target-admin` command."""

from admin_gui.cli import main

main()
