_target_: pytorch_lightning.loggers.WandbLogger
project: deadreckon
group: ${name}
offline: true   # nothing leaves the machine until this is false, or `wandb sync` is run
