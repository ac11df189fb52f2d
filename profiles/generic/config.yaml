# snakemake --workflow-profile generic, for any scheduler with a submit command. See docs/running.md.
executor: cluster-generic

# This one is for PBS Pro. It gets the job script as its last argument, and prints the job's id.
cluster-generic-submit-cmd: >-
  qsub -V -j oe -l select=1:ncpus={threads}:mem={resources.mem_mb}mb
  -l walltime=$(({resources.runtime} * 60))
cluster-generic-cancel-cmd: qdel
# Without a status command, a job that the scheduler kills is waited for until you stop the run.
# cluster-generic-status-cmd: ./job-status   # gets the id; prints success, failed or running

jobs: 50                # submissions at a time
cores: 2                # the most CPUs in one submission; training can use 5
retries: 2              # with twice, then three times, the memory and time
latency-wait: 60        # seconds for a file to appear on a shared file system
scheduler: greedy
rerun-incomplete: true
