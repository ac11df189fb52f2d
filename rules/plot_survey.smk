rule plot_survey:
    """Draw the stars, the dust, the star-galaxy cut and the cluster's counts (Figures 1 to 4)."""
    input:
        field=rules.survey_field.output.field,
        sample=rules.draw_sample.output.sample,
        catalog=rules.partition_stars.output.summary,
    output:
        figures=figure_folder(f"{RESULTS}/tails/figures/survey"),
    log:
        f"{LOGS}/plot_survey.log",
    benchmark:
        f"{LOGS}/plot_survey.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1200),
        runtime=minutes(10),
    params:
        uses=uses("plot_survey", "plots", "tails.regions"),
    script:
        "../workflow/scripts/plot_survey.py"
