INJECTION_STEPS = range(len(TAILS.injection.densities_per_deg or TAILS.injection.sigmas))


rule inject_tails:
    """Add tails of one density to the catalogue, and count how many are found."""
    input:
        sums=rules.merge_regions.output.sums,
        tracing=rules.trace_tails.output.tracing,
        field=rules.survey_field.output.field,
    output:
        completeness=f"{METHOD}/injection/{{step}}.json",
    log:
        f"{LOGS}/inject_tails/{{method}}/{{step}}.log",
    benchmark:
        f"{LOGS}/inject_tails/{{method}}/{{step}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1400),
        runtime=minutes(5 + TAILS.injection.trials),
    params:
        uses=uses("inject_tails", "seed", "tails.injection", "tails.tracing"),
    script:
        "../workflow/scripts/inject_tails.py"


rule plot_completeness:
    """Draw the share of injected tails that are found."""
    input:
        steps=expand(
            rules.inject_tails.output.completeness, step=INJECTION_STEPS, method=TAILS.methods
        ),
        catalog=rules.partition_stars.output.summary,
    output:
        table=f"{RESULTS}/tails/completeness.json",
        figures=figure_folder(f"{RESULTS}/tails/figures/completeness"),
    log:
        f"{LOGS}/plot_completeness.log",
    benchmark:
        f"{LOGS}/plot_completeness.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600),
        runtime=minutes(5),
    params:
        uses=uses("plot_completeness", "plots", "tails.methods"),
    script:
        "../workflow/scripts/plot_completeness.py"


rule injection:
    """Target: the completeness of the search in this catalogue."""
    input:
        rules.plot_completeness.output,
