"""Studies of the tail finder on mock fields with known truth."""
