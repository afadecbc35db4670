"""Loading a package and starting its types, in the child."""
