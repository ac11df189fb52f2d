# A simulated Gaia field, 8 deg in radius, around a cluster with debris. It needs no network.
# The truth goes to results/gaia-simulated/simulated/. See docs/simulation.md.
name: gaia-simulated
tails:
  catalog: {simulate: gaia, orbit_of: NGC 5466}
  cluster: NGC 5466
