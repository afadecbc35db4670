"""Editing, saving and protecting the settings of sources, targets and environments."""
