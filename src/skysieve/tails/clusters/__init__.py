"""Many clusters in one run: their list, their stars in a shared catalogue, and their table."""
