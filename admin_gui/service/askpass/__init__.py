"""Brings ssh's questions to the window, which has no terminal.

ssh starts `program` for each question. That passes it to the `Login` of the process that started
ssh, and prints the answer. The two talk through a Unix socket in a private folder, or on Windows a
named pipe, and prove to each other that they know a key that is made for this one login. So an
answer is never in a file, an argument or a variable.
"""
