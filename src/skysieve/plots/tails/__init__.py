"""The figures of `tails`."""
