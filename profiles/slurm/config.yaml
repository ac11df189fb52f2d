# snakemake --workflow-profile slurm. See docs/running.md.
executor: slurm
jobs: 50                # submissions at a time
cores: 2                # the most CPUs in one submission; training can use 5
retries: 2              # with twice, then three times, the memory and time
latency-wait: 60        # seconds for a file to appear on a shared file system
scheduler: greedy
rerun-incomplete: true

# These work on a cluster without accounting too. The first check would otherwise come after 40 s.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5

# Without these, Snakemake guesses your account and uses the default partition.
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
