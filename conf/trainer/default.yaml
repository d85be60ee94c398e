# Arguments of lightning.Trainer.
accelerator: auto
devices: 1
num_nodes: 1
strategy: auto
precision: null # bf16-mixed for a large network on hardware that gains from it, else 32-true
max_epochs: ${recipe.epochs}
min_epochs: null
max_steps: -1
min_steps: null
max_time: null # DD:HH:MM:SS
fast_dev_run: false
limit_train_batches: null
limit_val_batches: null
limit_test_batches: null
overfit_batches: 0.0
val_check_interval: null
check_val_every_n_epoch: ${recipe.validate_every}
num_sanity_val_steps: 0
log_every_n_steps: 10
enable_checkpointing: true
enable_progress_bar: true
enable_model_summary: false
accumulate_grad_batches: 1
gradient_clip_val: ${recipe.gradient_clip}
gradient_clip_algorithm: null
deterministic: null
benchmark: null
inference_mode: true
use_distributed_sampler: true
profiler: null
detect_anomaly: false
sync_batchnorm: false
reload_dataloaders_every_n_epochs: 0
