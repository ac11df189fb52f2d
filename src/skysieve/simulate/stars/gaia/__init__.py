"""Stars placed in three dimensions, and seen as Gaia would see them."""
