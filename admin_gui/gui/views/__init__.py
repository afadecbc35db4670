"""The views below the tabs."""
