"""Sigma and the formulas on it, as plain arrays."""
