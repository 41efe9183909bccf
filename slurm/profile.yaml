# Where jobs run, never what they compute. See docs/cluster.md.
executor: slurm
jobs: 50
local-cores: 4
retries: 2
keep-going: true
rerun-incomplete: true
latency-wait: 30
# The default solves a linear program over all waiting jobs whenever one ends.
scheduler: greedy
# All but source-cache, which lies in HOME. Compute nodes often cannot write there.
shared-fs-usage:
  [input-output, persistence, sources, software-deployment, software-deployment-cache, storage-local-copies]
# Without this, Snakemake waits for ever on a cluster that has no accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10

# Your account and partitions go here, and nowhere else. Without them Slurm's defaults apply.
default-resources:
  mem_mb: 2000
  runtime: 30
  # slurm_account: my-account
  # slurm_partition: my-partition
# set-resources:
#   try_points: {slurm_partition: my-gpu-partition}
#   train_model: {slurm_partition: my-gpu-partition}
#   evaluate_model: {slurm_partition: my-gpu-partition}
#   evaluate_transfer: {slurm_partition: my-gpu-partition}
#   score_on_masks: {slurm_partition: my-gpu-partition}
