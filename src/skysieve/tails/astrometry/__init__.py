"""Membership from proper motions and parallaxes: the cluster's motion, and the field's."""
