"""Meta's Social Connectedness Index, and its match to a population and its regions."""
