"""Where a sigma comes from: a table, a network, a block model or an estimate."""
