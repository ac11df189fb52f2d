report: "../workflow/report/workflow.rst"


REPORTED = {target: [] for target in (PLAN.name, *PLAN.clusters)}
REPORT_MODULES = [name for each in PHOTOZ_METHODS.values() for name in each.modules("report")]
REPORT_MODULES += filter(None, (each.chapters for each in METHODS.values()))
if TAILS:
    for target in PLAN.measured:
        results = [rules.partition_stars.output.catalog, rules.plot_field.output.captions]
        results += [path for method in TAILS.methods for path in METHOD_RESULTS[method]]
        REPORTED[target] += expand(results, target=target)
if PLAN.clusters:
    REPORTED[PLAN.name] += [f"{RESULTS}/clusters.ecsv"]
if PHOTOZ:
    REPORTED[PLAN.name] += PHOTOZ_RESULTS

step = Step(
    WORKSHOP,
    "build_report",
    "results/{target}",
    modules=REPORT_MODULES,
    values=lambda wildcards: {"config": PLAN.resolved[wildcards.target]},
)
HOOKS.reports.update(dict.fromkeys(REPORTED, step))


rule build_report:
    """Write the findings, figures, cuts and provenance as one page."""
    input:
        step.inputs,
        lambda wildcards: REPORTED[wildcards.target],
    output:
        report=report(
            "results/{target}/report.html", category="summary", labels={"Page": "{target}"}
        ),
        findings="results/{target}/findings.txt",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "report"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=600, minutes=5),
    params:
        **step.params,
    script:
        "../workflow/scripts/build_report.py"
