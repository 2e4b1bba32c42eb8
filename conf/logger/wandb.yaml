offline: true   # nothing leaves the machine until this is false, or `wandb sync` is run
project: deadreckon
entity: null    # your default one
group: null     # the sweep, or else the experiment
name: null      # what differs between the sweep's jobs
