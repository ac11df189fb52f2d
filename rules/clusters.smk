step = Step(
    WORKSHOP,
    "tabulate_clusters",
    RESULTS,
    ["tails.methods"],
    values={"clusters": [PLAN.targets[each].label for each in PLAN.clusters]},
)


rule tabulate_clusters:
    """Gather one row for each cluster."""
    input:
        step.inputs,
        findings=expand(rules.build_report.output.findings, target=PLAN.clusters),
    output:
        table=f"{RESULTS}/clusters.ecsv",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=600, minutes=10),
    params:
        **step.params,
    script:
        "../workflow/scripts/tabulate_clusters.py"


# The same steps and files as those of the separate rules, in one job for each cluster. A second
# job for the figures would spend a fifth of a cone's time on importing the same libraries again.
if PLAN.has_whole_cluster_jobs:
    METHOD_KEYS = [
        f"tails.{key}"
        for method in map(METHODS.get, TAILS.methods)
        for key in (method.settings, method.king_settings, *method.map_settings)
    ]
    METHOD_FILES = [
        rules.train_model.output.model,
        *rules.trace_tails.output,
        *rules.smooth_map.output,
        *rules.write_results.output,
    ]
    step = Step(
        WORKSHOP,
        "analyse_cluster",
        "results/{target}",
        [*READING, *SURVEYING, *MEASURING, *METHOD_KEYS, "tails.methods", "tails.tracing", "plots"],
        [METHODS[method].module_name("training") for method in TAILS.methods]
        + [METHODS[method].maps for method in TAILS.methods],
        lambda wildcards: [
            *PLAN.targets[wildcards.target].stars.files,
            *PLAN.star_dust_map,
            *PLAN.mask,
        ],
        lambda wildcards: {
            "stars": PLAN.targets[wildcards.target].stars,
            "config": PLAN.resolved[wildcards.target],
        },
    )
    HOOKS.reports.update(dict.fromkeys(PLAN.clusters, step))

    rule analyse_cluster:
        """Read one cluster's stars, run every step on them, and draw its figures and page."""
        input:
            step.inputs,
            made=lambda wildcards: STAR_SOURCES[wildcards.target],
        output:
            *rules.partition_stars.output,
            *rules.survey_field.output,
            *expand(METHOD_FILES, method=TAILS.methods, allow_missing=True),
            report=report(
                "results/{target}/report.html", category="summary", labels={"Page": "{target}"}
            ),
            findings=rules.build_report.output.findings,
        log:
            step.log,
        benchmark:
            step.benchmark
        wildcard_constraints:
            target=one_of(PLAN.clusters),
        group:
            "cluster"
        conda:
            ENVIRONMENT
        resources:
            **resources(mem_mb=1800, minutes=45, minutes_per_input_gb=10),
        params:
            **step.params,
        script:
            "../workflow/scripts/analyse_cluster.py"

    ruleorder: analyse_cluster > partition_stars > survey_field > train_model > trace_tails
    ruleorder: analyse_cluster > smooth_map > write_results > build_report
