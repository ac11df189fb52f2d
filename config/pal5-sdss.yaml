# Palomar 5 in the 40 x 20 deg field of Zou et al. (2009), downloaded from SDSS.
# The paper used DR6, which these queries do not fit. See docs/download.md.
name: pal5-sdss
tails:
  catalog: {sdss: DR17}
  cluster: {ra: 229.022, dec: -0.112}
  methods: [likelihood-ratio, paper]
  regions:
    R1: {ra: [220, 230], dec: [-5, 15]}
    R2: {ra: [229, 240], dec: [-5, 15]}
    R3: {ra: [239, 250], dec: [-5, 15]}
    R4: {ra: [249, 260], dec: [-5, 15]}
  cuts: {max_concentration: 0.05, bright_mag: 14, faint_mag: 22}
  sample: {candidate_radius_deg: 0.13, field_radius_deg: 1}
