"""Iterative proportional fitting of many tables at once."""
