"""What every layer may use: errors, notes, progress, checks on options, array helpers and compilation."""
