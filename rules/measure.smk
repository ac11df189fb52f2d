SIGNIFICANCE = f"{METHOD}/significance.fits"


rule trace_tails:
    """Search for tails outward from the cluster, and measure those that are found."""
    input:
        sums=rules.merge_regions.output.sums,
        model=MODEL,
        field=rules.survey_field.output.field,
        sample=rules.draw_sample.output.sample,
    output:
        tracing=f"{METHOD}/tracing.npz",
        excess=f"{METHOD}/excess.npz",
    log:
        f"{LOGS}/trace_tails/{{method}}.log",
    benchmark:
        f"{LOGS}/trace_tails/{{method}}.tsv"
    group:
        "measure"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1400),
        runtime=minutes(15),
    params:
        uses=lambda wildcards: uses(
            "trace_tails", "seed", "tails.tracing", modules=[model_module(wildcards.method)]
        ),
    script:
        "../workflow/scripts/trace_tails.py"


rule smooth_map:
    """Smooth the excess over the background into a map of significance."""
    input:
        excess=rules.trace_tails.output.excess,
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        significance=SIGNIFICANCE,
    log:
        f"{LOGS}/smooth_map/{{method}}.log",
    benchmark:
        f"{LOGS}/smooth_map/{{method}}.tsv"
    wildcard_constraints:
        method="likelihood-ratio|matched-filter",
    group:
        "measure"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, per_input_mb=4),
        runtime=minutes(10),
    params:
        uses=uses("smooth_map", "tails.smoothing_arcmin"),
    script:
        "../workflow/scripts/smooth_map.py"


rule tabulate_tails:
    """Write the track and the list of members."""
    input:
        regions=rules.partition_stars.output.regions,
        scores=rules.merge_regions.input.scores,
        tracing=rules.trace_tails.output.tracing,
        field=rules.survey_field.output.field,
        sample=rules.draw_sample.output.sample,
        catalog=rules.partition_stars.output.summary,
    output:
        members=f"{METHOD}/members.ecsv",
        track=f"{METHOD}/track.ecsv",
        diagrams=f"{METHOD}/diagrams.npz",
    log:
        f"{LOGS}/tabulate_tails/{{method}}.log",
    benchmark:
        f"{LOGS}/tabulate_tails/{{method}}.tsv"
    group:
        "measure"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1400),
        runtime=minutes(10, per_input_gb=2),
    params:
        uses=uses("tabulate_tails", "tails.members.min_probability"),
    script:
        "../workflow/scripts/tabulate_tails.py"


rule summarise_method:
    """Gather a method's tails and King profile in summary.json."""
    input:
        tracing=rules.trace_tails.output.tracing,
        king=rules.fit_king.output.king,
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        summary=f"{METHOD}/summary.json",
    log:
        f"{LOGS}/summarise_method/{{method}}.log",
    benchmark:
        f"{LOGS}/summarise_method/{{method}}.tsv"
    group:
        "measure"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600),
        runtime=minutes(5),
    params:
        uses=uses("summarise_method"),
    script:
        "../workflow/scripts/summarise_method.py"


include: "plot_tails.smk"
include: "injection.smk"
include: "validation.smk"
