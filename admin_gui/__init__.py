"""Target Adapter Administration: set up, start and watch the targets of replicated Adabas data."""

__version__ = "0.2.2"
