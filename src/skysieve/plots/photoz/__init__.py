"""The figures of `photoz`."""
