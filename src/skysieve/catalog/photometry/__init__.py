"""Magnitudes, extinction and depth."""
