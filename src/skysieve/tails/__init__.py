"""A star cluster's members and tidal tails."""
