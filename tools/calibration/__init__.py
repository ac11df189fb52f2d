"""Fitting the star simulator to real SDSS files, and comparing it with them."""
