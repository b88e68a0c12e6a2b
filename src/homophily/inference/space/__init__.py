"""Regions as discs on the Earth, and the people who live at each distance from them."""
