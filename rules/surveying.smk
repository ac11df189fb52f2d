SURVEYING = ["tails.cluster", "tails.sample", "tails.footprint", "tails.astrometry", "seed"]

step = Step(WORKSHOP, "survey_field", TARGET, SURVEYING, files=PLAN.mask)


rule survey_field:
    """Find the footprint and the cluster's radii, and draw the stars to learn from."""
    input:
        step.inputs,
        regions=rules.partition_stars.output.regions,
    output:
        field=f"{TARGET}/field.npz",
        sample=f"{TARGET}/sample.npz",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1200, minutes=15, minutes_per_input_gb=4),
    params:
        **step.params,
    script:
        "../workflow/scripts/survey_field.py"


step = Step(WORKSHOP, "predict_debris", TARGET, ["tails.cluster", "seed"])


rule predict_debris:
    """Follow the cluster's orbit. Where stars have motions, spray debris and model the field's."""
    input:
        step.inputs,
        field=rules.survey_field.output.field,
        sample=rules.survey_field.output.sample,
    output:
        prediction=f"{TARGET}/prediction.npz",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1000, minutes=10),
    params:
        **step.params,
    script:
        "../workflow/scripts/predict_debris.py"


SURVEYED = dict(rules.survey_field.output.items()) | dict(rules.predict_debris.output.items())
