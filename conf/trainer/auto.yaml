# A CUDA GPU if there is one, or else the CPU. More than one device means DDP.
_target_: pytorch_lightning.Trainer
accelerator: ${cuda_or_cpu:}
devices: 1
precision: ${if:${equal:${.accelerator},cpu},32-true,bf16-mixed}
max_epochs: 1
log_every_n_steps: 10
num_sanity_val_steps: 0
enable_model_summary: false
enable_progress_bar: true
deterministic: warn
