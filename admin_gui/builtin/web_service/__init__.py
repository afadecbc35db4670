"""The Web Service target."""
