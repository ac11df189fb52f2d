# NGC 5466, in a 15 deg field downloaded from SDSS. A position and a field size are enough.
name: ngc5466-sdss
tails:
  catalog: {sdss: DR17, field_deg: 15}
  cluster: {ra: 211.364, dec: 28.534}
