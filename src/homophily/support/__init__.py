"""What every package may use: errors, limits, checks of options, notes, threads and shared solvers."""
