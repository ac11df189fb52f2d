name: m13-ugriz
tails:
  catalog: stars/m13-ugriz.csv  # In the folder that SKYSIEVE_DATA names.
  cluster: {ra: 250.422, dec: 36.460}
