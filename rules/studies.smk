INJECTED = range(len(TAILS.injection.densities_per_deg or TAILS.injection.sigmas))
FILTERS = ["likelihood-ratio", "matched-filter"]
VALIDATION = f"{RESULTS}/validation"
VALIDATION_SEEDS = range(7000, 7005)  # The study's own: never test, tune or fix on them.

step = Step(
    WORKSHOP,
    "inject_tails",
    f"{METHOD}/injection",
    ["seed", "tails.injection", "tails.tracing"],
    lambda wildcards: [METHODS[wildcards.method].module_name("model")],
    each=("density",),
)


rule inject_tails:
    """Add tails of one density to the catalogue, and count how many are found."""
    input:
        step.inputs,
        **SCORED,
        tracing=rules.trace_tails.output.tracing,
    output:
        completeness=f"{METHOD}/injection/{{density}}.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1400, minutes=5 + TAILS.injection.trials),
    params:
        **step.params,
    script:
        "../workflow/scripts/inject_tails.py"


step = Step(WORKSHOP, "plot_completeness", TARGET, ["plots", "tails.methods", "tails.injection"])


rule plot_completeness:
    """Draw the share of injected tails that are found."""
    input:
        step.inputs,
        steps=expand(
            rules.inject_tails.output, density=INJECTED, method=TAILS.methods, allow_missing=True
        ),
        catalog=rules.partition_stars.output.catalog,
    output:
        table=f"{TARGET}/completeness.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=600, minutes=5),
    params:
        **step.params,
    script:
        "../workflow/scripts/plot_completeness.py"


rule injection:
    """Target: the completeness of the search in this catalogue."""
    input:
        expand(rules.plot_completeness.output, target=PLAN.measured),
        figures_behind(step, PLAN.measured),


step = Step(
    WORKSHOP,
    "compare_filters",
    TARGET,
    modules=[METHODS[method].module_name("model") for method in FILTERS],
    values={"methods": FILTERS},
)


rule compare_filters:
    """Measure the two filters' sensitivity on the cluster's crowded and outer stars."""
    input:
        step.inputs,
        models=expand(rules.train_model.output.model, method=FILTERS, allow_missing=True),
        field=rules.survey_field.output.field,
        sample=rules.survey_field.output.sample,
    output:
        gains=f"{TARGET}/cross_validation.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=800, minutes=5),
    params:
        **step.params,
    script:
        "../workflow/scripts/compare_filters.py"


rule cross_validation:
    """Target: the two filters' sensitivity on this catalogue's own cluster."""
    input:
        expand(rules.compare_filters.output, target=PLAN.measured),


step = Step(WORKSHOP, "study_mocks", f"{VALIDATION}/seeds", values={"fields": 20}, each=("seed",))


rule study_mocks:
    """Measure each method's sensitivity, and search mock fields with and without tails."""
    input:
        step.inputs,
    output:
        study=f"{VALIDATION}/seeds/{{seed}}.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1400, minutes=45),
    params:
        **step.params,
    script:
        "../workflow/scripts/study_mocks.py"


step = Step(WORKSHOP, "summarise_validation", VALIDATION, ["plots"])


rule summarise_validation:
    """Gather the studies' figures."""
    input:
        step.inputs,
        studies=expand(rules.study_mocks.output, seed=VALIDATION_SEEDS),
    output:
        summary=f"{VALIDATION}/summary.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=600, minutes=5),
    params:
        **step.params,
    script:
        "../workflow/scripts/summarise_validation.py"


rule validation:
    """Target: the tail finder, at its default settings, on mock fields with known truth."""
    input:
        rules.summarise_validation.output,
        figures_behind(step, [PLAN.name]),
