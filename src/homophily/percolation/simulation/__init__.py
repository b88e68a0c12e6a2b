"""Percolation on a given network."""
