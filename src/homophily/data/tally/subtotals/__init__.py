"""Finding the groups, columns or regions that are the sum of others, whatever they are called."""
