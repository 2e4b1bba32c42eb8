# One Slurm job for each of the sweep's. Set hydra.launcher.partition and .account as your cluster needs.
defaults:
  - submitit_slurm

name: ${name}
timeout_min: 240
max_num_timeout: 20   # a job that times out is queued again, and resumes
cpus_per_task: 8
mem_gb: 16
gpus_per_node: ${if:${equal:${trainer.accelerator},cuda},${trainer.devices},null}
