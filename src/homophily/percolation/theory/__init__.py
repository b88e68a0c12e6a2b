"""Percolation on an infinite clique network."""
