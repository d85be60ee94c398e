"""Dataset layouts, splits, synthesis and the LightningDataModules."""
