"""Sums over the cliques that a search finds, and the homophily and intervals that follow."""
