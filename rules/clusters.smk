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


# The same steps and files as those of the separate rules, in two jobs for each cluster.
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
        TARGET,
        [*READING, *SURVEYING, *MEASURING, *METHOD_KEYS, "tails.methods", "tails.tracing"],
        [METHODS[method].module_name("training") for method in TAILS.methods]
        + [METHODS[method].maps for method in TAILS.methods],
        lambda wildcards: [
            *PLAN.targets[wildcards.target].stars.files,
            *PLAN.star_dust_map,
            *PLAN.mask,
        ],
        lambda wildcards: {"stars": PLAN.targets[wildcards.target].stars},
    )

    rule analyse_cluster:
        """Read one cluster's stars, and run every step on them."""
        input:
            step.inputs,
            made=lambda wildcards: STAR_SOURCES[wildcards.target],
        output:
            *rules.partition_stars.output,
            *rules.survey_field.output,
            *expand(METHOD_FILES, method=TAILS.methods, allow_missing=True),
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
            **resources(mem_mb=1500, minutes=30, minutes_per_input_gb=10),
        params:
            **step.params,
        script:
            "../workflow/scripts/analyse_cluster.py"

    step = Step(
        WORKSHOP,
        "report_cluster",
        "results/{target}",
        ["plots"],
        values=lambda wildcards: {"config": PLAN.resolved[wildcards.target]},
    )
    HOOKS.reports.update(dict.fromkeys(PLAN.clusters, step))

    rule report_cluster:
        """Draw one cluster's figures, and write its page."""
        input:
            step.inputs,
            rules.analyse_cluster.output,
        output:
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
            **resources(mem_mb=1200, minutes=15),
        params:
            **step.params,
        script:
            "../workflow/scripts/report_cluster.py"

    ruleorder: analyse_cluster > partition_stars > survey_field > train_model > trace_tails
    ruleorder: analyse_cluster > smooth_map > write_results
    ruleorder: report_cluster > build_report
