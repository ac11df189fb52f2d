# M92, from the Gaia sources within 8 deg of it, downloaded from ESA. See docs/download.md.
name: m92-gaia
tails:
  catalog: {gaia: DR3, radius_deg: 8}
  cluster: M92
