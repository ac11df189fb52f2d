from skysieve.tails.scores import model_module


rule fit_king:
    """Fit a King profile to the likely members."""
    input:
        field=rules.survey_field.output.field,
        sample=rules.draw_sample.output.sample,
        model=MODEL,
    output:
        king=f"{RESULTS}/tails/{{method}}/king.json",
    log:
        f"{LOGS}/fit_king/{{method}}.log",
    benchmark:
        f"{LOGS}/fit_king/{{method}}.tsv"
    group:
        "measure"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        uses=lambda wildcards: uses(
            "fit_king",
            "tails.king.fit",
            "tails.king.paper" if wildcards.method == "paper" else "tails.king.likelihood",
            modules=[model_module(wildcards.method)],
        ),
    script:
        "../workflow/scripts/fit_king.py"


rule plot_king:
    """Draw the radial profile with its King fit."""
    input:
        king=rules.fit_king.output.king,
        catalog=rules.partition_stars.output.summary,
    output:
        figures=figure_folder(f"{RESULTS}/tails/{{method}}/figures/king"),
    log:
        f"{LOGS}/plot_king/{{method}}.log",
    benchmark:
        f"{LOGS}/plot_king/{{method}}.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        uses=uses("plot_king", "plots"),
    script:
        "../workflow/scripts/plot_king.py"
