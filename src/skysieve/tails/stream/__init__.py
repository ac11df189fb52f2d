"""A stream with no cluster, grown from a few of its stars."""
