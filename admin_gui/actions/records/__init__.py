"""What an operator does with the kept records, and with what targets hold."""
