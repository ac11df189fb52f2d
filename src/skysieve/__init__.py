"""Tidal tails and photometric redshifts from survey photometry."""
