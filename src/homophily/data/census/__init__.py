"""Census tables as published, and their recoding into categories."""
