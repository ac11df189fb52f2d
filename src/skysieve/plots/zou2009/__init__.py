"""The figures of Zou et al. (2009)."""
