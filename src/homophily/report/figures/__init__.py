"""The figures of `hp.plot`."""
