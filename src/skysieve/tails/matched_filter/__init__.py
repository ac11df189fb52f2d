"""The colour-magnitude matched filter of Rockosi et al. (2002)."""
