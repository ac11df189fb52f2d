# As written, this runs both analyses on simulated surveys, with no network.
# Put in your own catalogues, and delete the section that you do not need.
# Paths start from the folder in which you run snakemake.
# `skysieve inspect FILE` shows what would be read from a catalogue.

name: first-run                     # results go to results/<name>/
seed: 0

# A cluster's members, tidal tails and King profile.
tails:
  catalog: {simulate: pal5}         # or stars.csv, "parts/*.fits", a list, or {gaia: DR3}
  cluster: {ra: 229.022, dec: -0.112}   # ICRS degrees, or a name such as M92
  methods: [likelihood-ratio]       # also: paper, matched-filter
  # What is left out is derived from the data, printed and recorded.
  # columns: {ra: alpha, dec: delta}    # where the names are not recognised
  # smoothing_arcmin: 8
  # cuts: {bright_mag: 14, faint_mag: 22}
  # sample: {candidate_radius_deg: 0.13, field_radius_deg: 1}

# Galaxy types and photometric redshifts.
photoz:
  training: {simulate: galaxies}    # or files with spectroscopic redshifts, or {sdss: DR17}
  methods: [mixture]                # also: paper
  # predict: new-galaxies.fits      # without it, the training galaxies are estimated
  # bins: [0.2, 0.5, 0.9, 1.5]      # tomographic bins for n(z)
  # columns: {redshift: z_spec}

# plots: {dpi: 200, font_size_pt: 8}
