"""Downloading from the SDSS SkyServer."""
