"""Mock surveys with known truth."""
