"""Stars that have left their cluster, from astrometry and photometry together, star by star."""
