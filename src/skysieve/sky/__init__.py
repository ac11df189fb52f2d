"""Sky geometry: projection, grids, regions, footprints and smoothing."""
