"""The Message Queue source and target, which speak STOMP."""
