# A sweep's jobs side by side on this machine, one on each GPU.
defaults:
  - joblib

n_jobs: ${gpu_count:}
batch_size: 1
