"""Speed, size and operation counts, each beside a baseline."""
