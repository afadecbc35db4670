"""Plain data and enums that reach the front ends. Nothing here reads or writes anything."""
