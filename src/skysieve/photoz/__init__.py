"""Galaxy types and photometric redshifts."""
