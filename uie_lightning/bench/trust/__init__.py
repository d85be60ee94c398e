"""Whether a model can be trusted with real photos: the harm that it does, and the colours that it gets right."""
