"""Short experiments that each teach one thing."""
