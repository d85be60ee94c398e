study: "" # a folder below outputs/, and the W&B group
method: null # the run's label in reports; by default the model and its overrides
network: null # the import path of your own class, to load a checkpoint of it
fast: true # false gives plain float32 PyTorch; see docs/speed.md
published: [] # the papers' tables that a sweep's report shows

hydra:
  callbacks:
    sweep:
      _target_: uie_lightning.report.sweep.Sweep
  run:
    dir: outputs/${study}/${run_name:}
  sweep:
    dir: outputs/${study}
    subdir: ${run_name:}
  # Hydra writes nothing into a run folder, which may turn out to belong to another run.
  output_subdir: null
  job_logging:
    handlers:
      file:
        delay: true
    root:
      handlers: [console]
      level: WARNING
