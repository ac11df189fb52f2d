"""Networks that estimate the ratio of cluster to field density in photometric space."""
