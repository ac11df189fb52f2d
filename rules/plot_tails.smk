rule plot_map:
    """Draw a method's significance map."""
    input:
        significance=SIGNIFICANCE,
        tracing=rules.trace_tails.output.tracing,
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        figures=figure_folder(f"{METHOD}/figures/map"),
    log:
        f"{LOGS}/plot_map/{{method}}.log",
    benchmark:
        f"{LOGS}/plot_map/{{method}}.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        uses=uses("plot_map", "plots"),
    script:
        "../workflow/scripts/plot_map.py"


rule plot_tails:
    """Draw the tails' profiles and colour-magnitude diagrams."""
    input:
        tracing=rules.trace_tails.output.tracing,
        excess=rules.trace_tails.output.excess,
        diagrams=rules.tabulate_tails.output.diagrams,
        catalog=rules.partition_stars.output.summary,
    output:
        figures=figure_folder(f"{METHOD}/figures/tails"),
    log:
        f"{LOGS}/plot_tails/{{method}}.log",
    benchmark:
        f"{LOGS}/plot_tails/{{method}}.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        uses=uses("plot_tails", "plots"),
    script:
        "../workflow/scripts/plot_tails.py"


rule plot_overview:
    """Draw the whole field beside its dust and density, and the methods on one scale."""
    input:
        significances=expand(SIGNIFICANCE, method=TAILS.methods),
        tracings=expand(rules.trace_tails.output.tracing, method=TAILS.methods),
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        figures=figure_folder(f"{RESULTS}/tails/figures/overview"),
    log:
        f"{LOGS}/plot_overview.log",
    benchmark:
        f"{LOGS}/plot_overview.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    params:
        uses=uses("plot_overview", "plots", "tails.methods"),
    script:
        "../workflow/scripts/plot_overview.py"
