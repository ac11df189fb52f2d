# NGC 5466, in a 15 deg field downloaded from SDSS. A name and a field size are enough.
name: ngc5466-sdss
tails:
  catalog: {sdss: DR17, field_deg: 15}
  cluster: NGC 5466
