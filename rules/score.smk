from skysieve.tails.scores import model_module

METHOD = f"{RESULTS}/tails/{{method}}"
MODEL = f"{METHOD}/model.npz"


rule train_likelihood_ratio:
    """Train networks on the ratio of cluster to field density."""
    input:
        sample=rules.draw_sample.output.sample,
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        model=MODEL.format(method="likelihood-ratio"),
    log:
        f"{LOGS}/train_likelihood_ratio.log",
    benchmark:
        f"{LOGS}/train_likelihood_ratio.tsv"
    conda:
        ENVIRONMENT
    threads: 5
    resources:
        mem_mb=memory(1000),
        runtime=minutes(15),
    params:
        uses=uses("train_likelihood_ratio", "seed", "tails.likelihood_ratio"),
    script:
        "../workflow/scripts/train_likelihood_ratio.py"


rule train_matched_filter:
    """Build the colour-magnitude matched filter."""
    input:
        sample=rules.draw_sample.output.sample,
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        model=MODEL.format(method="matched-filter"),
    log:
        f"{LOGS}/train_matched_filter.log",
    benchmark:
        f"{LOGS}/train_matched_filter.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        uses=uses("train_matched_filter", "seed", "tails.matched_filter"),
    script:
        "../workflow/scripts/train_matched_filter.py"


rule score_region:
    """Score one region's stars, and sum their weights on the shared grid."""
    input:
        region=f"{RESULTS}/tails/regions/{{region}}.parquet",
        model=MODEL,
        field=rules.survey_field.output.field,
    output:
        scores=f"{METHOD}/regions/{{region}}.parquet",
        sums=f"{METHOD}/regions/{{region}}.npz",
    log:
        f"{LOGS}/score_region/{{method}}/{{region}}.log",
    benchmark:
        f"{LOGS}/score_region/{{method}}/{{region}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, per_input_gb=2),
    params:
        uses=lambda wildcards: uses("score_region", modules=[model_module(wildcards.method)]),
    script:
        "../workflow/scripts/score_region.py"


rule merge_regions:
    """Add the regions' sums, and gather their stars in one Parquet folder."""
    input:
        scores=expand(rules.score_region.output.scores, region=REGIONS, allow_missing=True),
        sums=expand(rules.score_region.output.sums, region=REGIONS, allow_missing=True),
    output:
        sums=f"{METHOD}/sums.npz",
        stars=directory(f"{METHOD}/stars.parquet"),
    log:
        f"{LOGS}/merge_regions/{{method}}.log",
    benchmark:
        f"{LOGS}/merge_regions/{{method}}.tsv"
    group:
        "measure"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        uses=uses("merge_regions"),
    script:
        "../workflow/scripts/merge_regions.py"
