"""Networks, their nodes, ready-made groups and timed contacts."""
