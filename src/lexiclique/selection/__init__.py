"""Parent selection: every method, its exact probabilities, and down-sampling of cases."""
