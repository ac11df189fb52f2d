"""One perceptron, one Levenberg-Marquardt trainer, losses and ensembles."""
