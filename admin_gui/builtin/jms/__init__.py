"""The source `JMS`, which reads a queue through the Java client of its provider."""
