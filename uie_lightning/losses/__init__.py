"""Training losses: modules that map an output and its target, both in [0, 1], to a scalar."""
