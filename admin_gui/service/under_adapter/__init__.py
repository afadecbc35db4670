"""Makes a call in a child of the running adapter, since a login may lack that one's variables."""
