name: pal5-core-ugriz
tails:
  catalog: stars/pal5-core-ugriz.csv  # In the folder that SKYSIEVE_DATA names.
  cluster: {ra: 229.022, dec: -0.112}
