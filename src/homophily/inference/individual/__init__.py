"""Individual-level preference, from a survey and from what the SCI says once place affinity is allowed for."""
