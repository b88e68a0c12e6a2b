"""The model of the SCI: its options, its terms, and a pair's expected friendships."""
