"""The widgets that pages, views and dialogs are made of."""
