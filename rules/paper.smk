PAPER = METHOD.format(method="paper")


rule train_paper:
    """Choose cluster and field stars by the paper's recipe, and train its networks."""
    input:
        sample=rules.draw_sample.output.sample,
        field=rules.survey_field.output.field,
    output:
        model=MODEL.format(method="paper"),
        stars=f"{PAPER}/training_stars.npz",
        summary=f"{PAPER}/training.json",
    log:
        f"{LOGS}/train_paper.log",
    benchmark:
        f"{LOGS}/train_paper.tsv"
    conda:
        ENVIRONMENT
    threads: 5
    resources:
        mem_mb=memory(1000),
        runtime=minutes(15),
    params:
        uses=uses("train_paper", "seed", "tails.paper.training"),
    script:
        "../workflow/scripts/train_paper.py"


rule smooth_paper:
    """Smooth the mean probability, and set it against its Gaussian background."""
    input:
        sums=rules.merge_regions.output.sums.format(method="paper"),
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        significance=f"{PAPER}/significance.fits",
        map=f"{PAPER}/map.npz",
    log:
        f"{LOGS}/smooth_paper.log",
    benchmark:
        f"{LOGS}/smooth_paper.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1200),
        runtime=minutes(10),
    params:
        uses=uses("smooth_paper", "tails.paper.map", "tails.smoothing_arcmin"),
    script:
        "../workflow/scripts/smooth_paper.py"


PAPER_RESULTS = [*rules.train_paper.output, *rules.smooth_paper.output]
