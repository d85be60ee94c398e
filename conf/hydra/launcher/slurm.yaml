# One Slurm job for each point of a sweep, on one GPU. A job that is pre-empted or times out is queued again.
defaults:
  - submitit_slurm

gpus_per_node: 1
tasks_per_node: 1
cpus_per_task: 4
mem_gb: 32
timeout_min: 1440
max_num_timeout: 20
