"""Photo and video files. Nothing here imports PyTorch."""
