# The full model.
