"""Indices of segregation and homophily, with one module for each public function."""
