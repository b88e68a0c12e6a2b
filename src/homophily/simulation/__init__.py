"""Societies with a known truth. No code is shared with the model that `inference` fits."""
