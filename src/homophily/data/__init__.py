"""Validated people, places, networks and SCI, read from tables."""
