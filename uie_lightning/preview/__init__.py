"""The local page for seeing and adjusting a correction. It calls `enhance`, and corrects nothing itself."""
