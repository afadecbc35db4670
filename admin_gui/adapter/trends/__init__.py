"""Rate, lag and failures over the last 30 days."""
