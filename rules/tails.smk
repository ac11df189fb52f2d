METHOD = f"{TARGET}/{{method}}"
MEASURING = ["tails.cluster", "tails.stream", "tails.astrometry", "tails.members", "tails.king.fit"]

step = Step(
    WORKSHOP,
    "train_model",
    METHOD,
    lambda wildcards: ["seed", f"tails.{METHODS[wildcards.method].settings}"],
    lambda wildcards: [METHODS[wildcards.method].module_name("training")],
)


rule train_model:
    """Train one method, and measure how its weights respond to the cluster's members."""
    input:
        step.inputs,
        field=SURVEYED["field"],
        sample=SURVEYED["sample"],
    output:
        model=f"{METHOD}/model.npz",
        response=f"{METHOD}/response.npz",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    threads: lambda wildcards: METHODS[wildcards.method].threads
    resources:
        **resources(mem_mb=1000, minutes=15),
    params:
        **step.params,
    script:
        "../workflow/scripts/train_model.py"


step = Step(
    WORKSHOP,
    "score_region",
    f"{METHOD}/regions",
    modules=lambda wildcards: [METHODS[wildcards.method].module_name("model")],
    each=("region",),
)


rule score_region:
    """Score one region's stars, and sum their weights on the shared grid."""
    input:
        step.inputs,
        region=f"{TARGET}/regions/{{region}}.parquet",
        model=rules.train_model.output.model,
        field=SURVEYED["field"],
        prediction=SURVEYED["prediction"],
    output:
        scores=f"{METHOD}/regions/{{region}}.parquet",
        sums=f"{METHOD}/regions/{{region}}.npz",
        picks=f"{METHOD}/regions/{{region}}.picks.npz",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1000, minutes=10, minutes_per_input_gb=2),
    params:
        **step.params,
    script:
        "../workflow/scripts/score_region.py"


SCORES, SUMS, PICKS = (
    expand(each, region=PLAN.regions, allow_missing=True) for each in rules.score_region.output
)
SCORED = {
    "regions": rules.partition_stars.output.regions,
    "scores": SCORES,
    "sums": SUMS,
    "picks": PICKS,
    "model": rules.train_model.output.model,
    **SURVEYED,
}
step = Step(
    WORKSHOP,
    "trace_tails",
    METHOD,
    lambda wildcards: ["seed", "tails.tracing", f"tails.{METHODS[wildcards.method].settings}"],
    lambda wildcards: [METHODS[wildcards.method].module_name("model")],
)


rule trace_tails:
    """Merge the regions, search for tails and other debris, and measure them."""
    input:
        step.inputs,
        **SCORED,
        response=rules.train_model.output.response,
    output:
        stars=[f"{METHOD}/stars.parquet/{region}.parquet" for region in PLAN.regions],
        sums=f"{METHOD}/sums.npz",
        tracing=f"{METHOD}/tracing.npz",
        excess=f"{METHOD}/excess.npz",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "measure"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1400, minutes=20),
    params:
        **step.params,
    script:
        "../workflow/scripts/trace_tails.py"


step = Step(
    WORKSHOP,
    "smooth_map",
    METHOD,
    lambda wildcards: [f"tails.{key}" for key in METHODS[wildcards.method].map_settings],
    lambda wildcards: [METHODS[wildcards.method].maps],
)


rule smooth_map:
    """Smooth the merged sums into a map of significance."""
    input:
        step.inputs,
        sums=rules.trace_tails.output.sums,
        excess=rules.trace_tails.output.excess,
        field=SURVEYED["field"],
        catalog=rules.partition_stars.output.catalog,
    output:
        significance=f"{METHOD}/significance.fits",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "measure"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1200, minutes=10, mem_per_input_mb=4),
    params:
        **step.params,
    script:
        "../workflow/scripts/smooth_map.py"


step = Step(
    WORKSHOP,
    "write_results",
    METHOD,
    lambda wildcards: [*MEASURING, f"tails.{METHODS[wildcards.method].king_settings}"],
    lambda wildcards: [METHODS[wildcards.method].module_name("model")],
)


rule write_results:
    """Measure the cluster's members and structure, and write the tables and the summary."""
    input:
        step.inputs,
        regions=rules.partition_stars.output.regions,
        scores=SCORES,
        model=rules.train_model.output.model,
        tracing=rules.trace_tails.output.tracing,
        field=SURVEYED["field"],
        sample=SURVEYED["sample"],
        catalog=rules.partition_stars.output.catalog,
    output:
        **({} if TAILS.stream else {"king": f"{METHOD}/king.json"}),
        summary=f"{METHOD}/summary.json",
        members=f"{METHOD}/members.ecsv",
        track=f"{METHOD}/track.ecsv",
        galstreams=f"{METHOD}/galstreams.ecsv",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "measure"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1400, minutes=15, minutes_per_input_gb=2),
    params:
        **step.params,
    script:
        "../workflow/scripts/write_results.py"


step = Step(WORKSHOP, "plot_method", METHOD, ["plots"])


rule plot_method:
    """Draw one method's map, tails and cluster."""
    input:
        step.inputs,
        rules.write_results.output,
        rules.smooth_map.output,
        rules.trace_tails.output.tracing,
        rules.trace_tails.output.excess,
        SURVEYED["field"],
        SURVEYED["sample"],
        rules.partition_stars.output.catalog,
    output:
        captions=f"{METHOD}/figures/map/captions.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "report"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1000, minutes=15),
    params:
        **step.params,
    script:
        "../workflow/scripts/plot_method.py"


step = Step(WORKSHOP, "plot_field", TARGET, ["plots", "tails.methods"])


rule plot_field:
    """Draw the catalogue, its dust and density, and the methods on one scale."""
    input:
        step.inputs,
        expand(
            [rules.smooth_map.output.significance, rules.trace_tails.output.tracing],
            method=TAILS.methods,
            allow_missing=True,
        ),
        SURVEYED["field"],
        SURVEYED["sample"],
        rules.partition_stars.output.catalog,
    output:
        captions=f"{TARGET}/figures/survey/captions.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "report"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1200, minutes=15),
    params:
        **step.params,
    script:
        "../workflow/scripts/plot_field.py"


# What the report needs of each method. A method's own rules add to its list.
METHOD_RESULTS = {
    method: expand(
        [*rules.write_results.output, *rules.trace_tails.output.stars, *rules.plot_method.output],
        method=method,
        allow_missing=True,
    )
    for method in METHODS
}
