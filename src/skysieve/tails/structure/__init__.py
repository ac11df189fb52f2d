"""A cluster's size, shape and Jacobi radius, beyond what a King fit gives."""
