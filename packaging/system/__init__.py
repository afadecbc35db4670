"""What ties the program into a system: its icon, its desktop entry and its systemd unit."""
