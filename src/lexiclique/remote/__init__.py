"""The client of a service, and what the two say to each other."""
