from skysieve.workflow.staleness import file_stamps

MASK = [TAILS.footprint.mask] if TAILS.footprint.mask else []
with stop_on_mistake():
    MASK_STAMPS = file_stamps(MASK)


rule survey_field:
    """Find the footprint, other overdensities and the cluster's radii."""
    input:
        regions=rules.partition_stars.output.regions,
        mask=MASK,
    output:
        field=f"{RESULTS}/tails/field.npz",
    log:
        f"{LOGS}/survey_field.log",
    benchmark:
        f"{LOGS}/survey_field.tsv"
    group:
        "survey"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1200),
        runtime=minutes(10, per_input_gb=2),
    params:
        uses=uses(
            "survey_field", "tails.cluster", "tails.sample", "tails.footprint", mask=MASK_STAMPS
        ),
    script:
        "../workflow/scripts/survey_field.py"


rule draw_sample:
    """Gather the stars near the cluster and a random share of the field."""
    input:
        regions=rules.partition_stars.output.regions,
        field=rules.survey_field.output.field,
    output:
        sample=f"{RESULTS}/tails/sample.npz",
    log:
        f"{LOGS}/draw_sample.log",
    benchmark:
        f"{LOGS}/draw_sample.tsv"
    group:
        "survey"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(10, per_input_gb=2),
    params:
        uses=uses("draw_sample", "seed"),
    script:
        "../workflow/scripts/draw_sample.py"
