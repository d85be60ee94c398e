"""The learned methods that the two papers compare against, and their critics."""
