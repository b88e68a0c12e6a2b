"""What limits an inferred result, in words."""
