"""The window's commands, each declared beside its function with `@command`.

These modules are imported before the window is first painted. So a command imports its page or
dialog when it is first used.
"""
