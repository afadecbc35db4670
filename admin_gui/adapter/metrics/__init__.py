"""The figures of an environment, for Prometheus."""
