"""Evidence on who mixes with whom, from published tables and from surveys of individuals."""
