# Snakemake applies this on top of any --profile, so it holds no cores or resources.
scheduler: greedy
rerun-incomplete: true
