"""File formats: from files to tables and graphs, and atomic output."""
