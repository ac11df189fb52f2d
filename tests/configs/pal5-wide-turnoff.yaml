name: pal5-wide-turnoff
tails:
  catalog: stars/pal5-wide-turnoff.csv  # In the folder that SKYSIEVE_DATA names.
  cluster: {ra: 229.022, dec: -0.112}
