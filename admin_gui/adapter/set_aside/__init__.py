"""What has been set aside: the list, how items get onto it, and how they are settled."""
