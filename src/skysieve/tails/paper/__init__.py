"""The method of Zou et al. (2009): mean network output per bin, and its contours."""
