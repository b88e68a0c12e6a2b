"""Maximum-entropy laws of clique compositions, and random networks drawn from them."""
