step = Step(
    WORKSHOP,
    "grow_stream",
    TARGET,
    ["tails.stream.members", "tails.footprint", "tails.astrometry", "seed"],
    files=PLAN.mask + PLAN.seeds,
)


rule grow_stream:
    """Find the footprint, grow the stream from its seeds, and draw the stars to learn from."""
    input:
        step.inputs,
        regions=rules.partition_stars.output.regions,
    output:
        field=f"{TARGET}/field.npz",
        sample=f"{TARGET}/sample.npz",
        prediction=f"{TARGET}/prediction.npz",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1500, minutes=30, mem_per_input_mb=2, minutes_per_input_gb=30),
    params:
        **step.params,
    script:
        "../workflow/scripts/grow_stream.py"


SURVEYED = dict(rules.grow_stream.output.items())
