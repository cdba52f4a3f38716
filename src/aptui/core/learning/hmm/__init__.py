"""Hidden Markov models with Gaussian states and sparse graphs."""
