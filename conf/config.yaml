# An experiment (+experiment=NAME) picks from these groups and is merged last.
defaults:
  - _self_
  - data: null
  - model: null
  - trainer: auto
  - logger: wandb
  - callbacks: null
  - ablation: null
  - budget: quick
  - debug: null

name: run
seed: 0
force: false      # build recordings, prepared scans and models anew, ignoring the cache
cache_dir: null   # $DEADRECKON_CACHE, or else the user's cache folder
resume: null      # a checkpoint to train on from. A killed run needs none: the same command resumes it
checkpoint: null  # a checkpoint to test, with no training
imports: []       # your own modules, which register a compensator or a network: see docs/extending.md
test_only: []     # dotted settings that training ignores, so a change in them reuses the trained model

# Each experiment says, under `budgets`, what sizes each named budget stands for.
budgets: {quick: {}, full: {}, smoke: {}}
sizes: ${budgets.${budget.name}}

hydra:
  run:
    dir: outputs/${name}/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/${name}/${now:%Y-%m-%d_%H-%M-%S_%f}_sweep
    subdir: ${hydra.job.num}
  callbacks:
    sweep:
      _target_: callbacks.sweep.Sweep
  job_logging:
    formatters:
      simple:
        format: "%(message)s"
