"""What follows from a posterior: ties between groups, placebos, checks and comparisons."""
