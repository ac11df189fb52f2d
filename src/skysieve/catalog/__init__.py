"""Reading, recognising, downloading, cutting and dereddening catalogues."""
