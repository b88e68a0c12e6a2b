"""The posterior of a model: its mode, its variance components and its covariance."""
