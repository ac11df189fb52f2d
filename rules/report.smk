from skysieve.workflow.staleness import PACKAGE


report: "../workflow/report/workflow.rst"


REPORTED = [*PHOTOZ_RESULTS] if PHOTOZ else []
if TAILS:
    REPORTED += expand(
        [
            rules.summarise_method.output.summary,
            rules.tabulate_tails.output.members,
            rules.tabulate_tails.output.track,
            rules.merge_regions.output.stars,
            SIGNIFICANCE,
            rules.fit_king.output.king,
            rules.plot_map.output.figures,
            rules.plot_tails.output.figures,
            rules.plot_king.output.figures,
        ],
        method=TAILS.methods,
    )
    REPORTED += [*rules.plot_overview.output, *rules.plot_survey.output]
    REPORTED += [rules.partition_stars.output.summary]
    REPORTED += PAPER_RESULTS if "paper" in TAILS.methods else []


rule build_report:
    """Write the findings, figures, cuts and provenance as one page."""
    input:
        results=REPORTED,
        template=PACKAGE / "report" / "page.html",
    output:
        report=report(f"{RESULTS}/report.html", category="summary", labels={"Page": "Report"}),
        findings=f"{RESULTS}/findings.txt",
    log:
        f"{LOGS}/build_report.log",
    benchmark:
        f"{LOGS}/build_report.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600),
        runtime=minutes(5),
    params:
        uses=uses("build_report", config=RESOLVED),
    script:
        "../workflow/scripts/build_report.py"


onstart:
    HOOKS.start()


onsuccess:
    HOOKS.succeed(**rules.build_report.output)


onerror:
    HOOKS.fail()
