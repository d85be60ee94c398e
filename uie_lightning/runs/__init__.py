"""From a Hydra config to a run folder: what `train` and `evaluate` share, and the lowest layer to see configs."""
