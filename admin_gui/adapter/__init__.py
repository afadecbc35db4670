"""The running adapter, its log, and Check."""
