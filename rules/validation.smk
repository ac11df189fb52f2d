VALIDATION = f"{RESULTS}/validation"
VALIDATION_SEEDS = range(5)


rule study_sensitivity:
    """Measure each method's share of the attainable signal-to-noise, on mock fields."""
    output:
        shares=f"{VALIDATION}/shares/{{seed}}.json",
    log:
        f"{LOGS}/study_sensitivity/{{seed}}.log",
    benchmark:
        f"{LOGS}/study_sensitivity/{{seed}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(15),
    params:
        uses=uses("study_sensitivity"),
    script:
        "../workflow/scripts/study_sensitivity.py"


rule study_searches:
    """Search mock fields with and without tails."""
    output:
        nulls=f"{VALIDATION}/nulls/{{seed}}.json",
        recoveries=f"{VALIDATION}/recoveries/{{seed}}.json",
    log:
        f"{LOGS}/study_searches/{{seed}}.log",
    benchmark:
        f"{LOGS}/study_searches/{{seed}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1400),
        runtime=minutes(30),
    params:
        uses=uses("study_searches", fields=20),
    script:
        "../workflow/scripts/study_searches.py"


rule summarise_validation:
    """Gather the studies' figures."""
    input:
        shares=expand(rules.study_sensitivity.output.shares, seed=VALIDATION_SEEDS),
        nulls=expand(rules.study_searches.output.nulls, seed=VALIDATION_SEEDS),
        recoveries=expand(rules.study_searches.output.recoveries, seed=VALIDATION_SEEDS),
    output:
        summary=f"{VALIDATION}/summary.json",
        figures=figure_folder(f"{VALIDATION}/figures"),
    log:
        f"{LOGS}/summarise_validation.log",
    benchmark:
        f"{LOGS}/summarise_validation.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600),
        runtime=minutes(5),
    params:
        uses=uses("summarise_validation", "plots"),
    script:
        "../workflow/scripts/summarise_validation.py"


rule validation:
    """Target: the tail finder, at its default settings, on mock fields with known truth."""
    input:
        rules.summarise_validation.output,


rule cross_validation:
    """Target: the two filters' sensitivity on this catalogue's own cluster."""
    input:
        networks=rules.train_likelihood_ratio.output.model,
        filter=rules.train_matched_filter.output.model,
        sample=rules.draw_sample.output.sample,
        field=rules.survey_field.output.field,
    output:
        gains=f"{RESULTS}/tails/cross_validation.json",
    log:
        f"{LOGS}/cross_validation.log",
    benchmark:
        f"{LOGS}/cross_validation.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(5),
    params:
        uses=uses("cross_validation"),
    script:
        "../workflow/scripts/cross_validation.py"
