"""Testing a model, and the files and tables that record it."""
