# Types and redshifts for SDSS's main galaxy sample (Petrosian r <= 17.77), downloaded with its
# spectroscopic redshifts and both Petrosian radii.
name: photoz-sdss
photoz:
  training: {sdss: DR17}
  methods: [mixture, paper]
