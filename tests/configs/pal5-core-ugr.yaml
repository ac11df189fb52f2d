name: pal5-core-ugr
tails:
  catalog: stars/pal5-core-ugr.csv  # In the folder that SKYSIEVE_DATA names.
  cluster: {ra: 229.022, dec: -0.112}
