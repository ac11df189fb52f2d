from dataclasses import asdict

from skysieve.tails.paper.variants import training_variants

WIDTHS = sorted(set(TAILS.paper.search.widths))
ARCHITECTURES = [*map(str, WIDTHS), *(f"{first}-{second}" for first in WIDTHS for second in WIDTHS)]
VARIANTS = training_variants(TAILS.paper.robustness)


rule try_architecture:
    """Train one architecture several times, and record its errors."""
    input:
        sample=rules.draw_sample.output.sample,
        field=rules.survey_field.output.field,
    output:
        trials=f"{PAPER}/architectures/{{layers}}.json",
    log:
        f"{LOGS}/try_architecture/{{layers}}.log",
    benchmark:
        f"{LOGS}/try_architecture/{{layers}}.tsv"
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(1200),
        runtime=minutes(60),
    params:
        uses=uses(
            "try_architecture",
            "seed",
            "tails.paper.training.selection",
            "tails.paper.training.stopping",
            "tails.paper.search.repeats",
        ),
    script:
        "../workflow/scripts/try_architecture.py"


rule plot_architectures:
    """Tabulate the architectures' errors, and draw the paper's Figure 6."""
    input:
        trials=expand(rules.try_architecture.output.trials, layers=ARCHITECTURES),
        catalog=rules.partition_stars.output.summary,
    output:
        table=f"{PAPER}/architectures.ecsv",
        figures=figure_folder(f"{PAPER}/figures/architectures"),
    log:
        f"{LOGS}/plot_architectures.log",
    benchmark:
        f"{LOGS}/plot_architectures.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        uses=uses("plot_architectures", "plots", "tails.paper.search.widths"),
    script:
        "../workflow/scripts/plot_architectures.py"


rule architecture_search:
    """Target: compare networks of one and two hidden layers."""
    input:
        rules.plot_architectures.output,


rule retrain_variant:
    """Train with one choice changed, and sum the new scores of every star."""
    input:
        regions=rules.partition_stars.output.regions,
        sample=rules.draw_sample.output.sample,
        field=rules.survey_field.output.field,
    output:
        sums=f"{PAPER}/variants/{{variant}}.npz",
        status=f"{PAPER}/variants/{{variant}}.json",
    log:
        f"{LOGS}/retrain_variant/{{variant}}.log",
    benchmark:
        f"{LOGS}/retrain_variant/{{variant}}.tsv"
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(1200),
        runtime=minutes(15, per_input_gb=2),
    params:
        uses=lambda wildcards: uses(
            "retrain_variant",
            "seed",
            "tails.paper.training",
            variant=asdict(VARIANTS[wildcards.variant]),
        ),
    script:
        "../workflow/scripts/retrain_variant.py"


rule plot_robustness:
    """Set each variant's map beside the run's own."""
    input:
        sums=rules.smooth_paper.input.sums,
        retrained=expand(rules.retrain_variant.output.sums, variant=VARIANTS),
        statuses=expand(rules.retrain_variant.output.status, variant=VARIANTS),
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        table=f"{PAPER}/robustness.ecsv",
        figures=figure_folder(f"{PAPER}/figures/robustness"),
    log:
        f"{LOGS}/plot_robustness.log",
    benchmark:
        f"{LOGS}/plot_robustness.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10),
    params:
        uses=uses(
            "plot_robustness",
            "plots",
            "tails.smoothing_arcmin",
            "tails.paper.map",
            "tails.paper.contours",
            "tails.paper.robustness.smoothing_factors",
            variants=list(VARIANTS),
        ),
    script:
        "../workflow/scripts/plot_robustness.py"


rule robustness:
    """Target: vary the candidate radius, the field sample and the smoothing."""
    input:
        rules.plot_robustness.output,
