# The shipped run: both analyses, by every method, on simulated surveys. It needs no network.
# A config given with --configfile replaces this file. docs/config.md lists every key.
name: simulated                 # results go to results/simulated/
seed: 0

# Members and tidal tails of Palomar 5. The numbers are those of Zou et al. (2009).
tails:
  catalog: {simulate: pal5}     # or a file, a glob, a list of files, or an archive: {gaia: DR3}
  cluster: {ra: 229.022, dec: -0.112}   # or a name, such as M92
  methods: [likelihood-ratio, paper, matched-filter]    # the first one leads the report

  # Scored in parallel. A star in a 1 deg overlap counts once.
  regions:
    R1: {ra: [220, 230], dec: [-5, 15]}
    R2: {ra: [229, 240], dec: [-5, 15]}
    R3: {ra: [239, 250], dec: [-5, 15]}
    R4: {ra: [249, 260], dec: [-5, 15]}

  cuts:
    by_type: true               # sources that the survey calls stars
    max_concentration: 0.05     # r_psf - r_exp, which removes misclassified galaxies
    bright_mag: 14
    faint_mag: 22

  sample:
    candidate_radius_deg: 0.13  # cluster candidates lie within this radius
    field_radius_deg: 1         # field stars lie beyond this one

  # Only the `paper` method reads this section.
  paper:
    training:
      selection:
        diagrams:               # cluster stars are the candidates enclosed in both
          - {colour: [r, i], magnitude: r}
          - {colour: [g, r], magnitude: g}
        # Field stars are drawn until this box holds as many of them as of cluster stars.
        turnoff_box: {magnitude: [19.5, 21], colour: [0.05, 0.18]}
        field_test_share: 0.5
      hidden_layers: [10, 10]   # with five magnitudes, a 5-10-10-1 network
      networks: 10              # their outputs are averaged
      faint_limit_mag: 21       # fainter stars stay out of the map
    map: {bin_arcmin: 6}
    faint_contour_sigma: 1
    contours: {level_sigma: 1.5}
    luminosity: {min_probability: 0.5, match_mag: [19, 20]}
    search: {widths: [1, 10, 20, 30, 40], repeats: 10}  # for the target `architecture_search`

  king:
    paper:
      min_probability: 0.5
      edges_arcmin: [2, 2.3, 2.6, 2.9, 3.2, 3.5, 3.8, 4.1, 4.4, 4.7, 5, 5.3, 5.6, 5.9, 6.2, 6.5,
                     6.8, 8, 9, 10, 11, 12, 13, 14, 15, 20, 25, 30, 35, 40, 45, 50]

# Galaxy types and photometric redshifts, after Zhang, Li & Zhao (2009).
photoz:
  training: {simulate: galaxies}    # or files, or {sdss: DR17}. Add `predict` for new galaxies
  methods: [mixture, paper]
  cuts: {min_confidence: 0.95, drop_warnings: true}
  paper: {max_petrosian_r: 17.77}
