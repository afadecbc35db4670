"""What an operator does, each thing once, for the window and the commands alike."""
