"""One perceptron, its two trainers, losses and ensembles."""
