"""The tab Inspect, which shows what is in a capture of the replicator's messages."""
