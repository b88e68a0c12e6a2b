"""Finding maximal cliques."""
