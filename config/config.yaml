name: simulated
tails:
  catalog: {simulate: pal5}
  cluster: {ra: 229.022, dec: -0.112}
