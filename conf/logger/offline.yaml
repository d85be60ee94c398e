mode: ${oc.env:WANDB_MODE,offline}
project: uie_lightning
entity: null
