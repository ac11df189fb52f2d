# What Zou et al. (2009) measure and study, beyond the steps that every method shares.
from skysieve.tails.paper.variants import training_variants

PAPER = f"{TARGET}/paper"
WIDTHS = sorted(set(TAILS.paper.search.widths))
ARCHITECTURES = [*map(str, WIDTHS), *(f"{first}-{second}" for first in WIDTHS for second in WIDTHS)]
VARIANTS = training_variants(TAILS.paper.robustness)
PAPER_MAP = ["tails.smoothing_arcmin", "tails.paper.map", "tails.paper.contours"]

step = Step(WORKSHOP, "describe_paper_training", PAPER, ["seed", "tails.paper.training"])


rule describe_paper_training:
    """Record the training stars, and score each by a network that never saw it."""
    input:
        step.inputs,
        model=f"{PAPER}/model.npz",
        field=rules.survey_field.output.field,
        sample=rules.survey_field.output.sample,
    output:
        stars=f"{PAPER}/training_stars.npz",
        summary=f"{PAPER}/training.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    threads: 5
    resources:
        **resources(mem_mb=1000, minutes=15),
    params:
        **step.params,
    script:
        "../workflow/scripts/describe_paper_training.py"


step = Step(WORKSHOP, "measure_paper", PAPER, [*PAPER_MAP, "tails.paper.luminosity"])


rule measure_paper:
    """Follow the contours, and measure densities, peaks and luminosity functions."""
    input:
        step.inputs,
        sums=f"{PAPER}/sums.npz",
        stars=expand(rules.trace_tails.output.stars, method="paper", allow_missing=True),
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.catalog,
    output:
        summary=f"{PAPER}/measurements.json",
        map=f"{PAPER}/map.npz",
        outline=f"{PAPER}/outline.npz",
        density=f"{PAPER}/surface_density.fits",
        cleaned=f"{PAPER}/surface_density_cleaned.fits",
        profiles=f"{PAPER}/radial_profiles.ecsv",
        clumps=f"{PAPER}/clumps.ecsv",
        differences=f"{PAPER}/magnitude_differences.ecsv",
        luminosity=f"{PAPER}/luminosity_functions.ecsv",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "measure"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1200, minutes=15),
    params:
        **step.params,
    script:
        "../workflow/scripts/measure_paper.py"


step = Step(WORKSHOP, "plot_paper", PAPER, ["plots", "tails.paper.faint_contour_sigma"])


rule plot_paper:
    """Draw the paper's Figures 5, 7, 8, 9, 10 and 12."""
    input:
        step.inputs,
        rules.describe_paper_training.output,
        rules.measure_paper.output,
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.catalog,
    output:
        training=f"{PAPER}/figures/training/captions.json",
        contours=f"{PAPER}/figures/contours/captions.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "report"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1200, minutes=15),
    params:
        **step.params,
    script:
        "../workflow/scripts/plot_paper.py"


METHOD_RESULTS["paper"] += [
    *rules.describe_paper_training.output,
    *rules.measure_paper.output,
    *rules.plot_paper.output,
]

step = Step(
    WORKSHOP,
    "try_architecture",
    f"{PAPER}/architectures",
    [
        "seed",
        "tails.paper.training.selection",
        "tails.paper.training.stopping",
        "tails.paper.search.repeats",
    ],
    each=("layers",),
)


rule try_architecture:
    """Train one architecture several times, and record its errors."""
    input:
        step.inputs,
        field=rules.survey_field.output.field,
        sample=rules.survey_field.output.sample,
    output:
        trials=f"{PAPER}/architectures/{{layers}}.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        **resources(mem_mb=1200, minutes=60),
    params:
        **step.params,
    script:
        "../workflow/scripts/try_architecture.py"


step = Step(WORKSHOP, "plot_architectures", PAPER, ["plots", "tails.paper.search.widths"])


rule plot_architectures:
    """Tabulate the architectures' errors, and draw the paper's Figure 6."""
    input:
        step.inputs,
        trials=expand(rules.try_architecture.output, layers=ARCHITECTURES, allow_missing=True),
        catalog=rules.partition_stars.output.catalog,
    output:
        table=f"{PAPER}/architectures.ecsv",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=800, minutes=10),
    params:
        **step.params,
    script:
        "../workflow/scripts/plot_architectures.py"


rule architecture_search:
    """Target: compare networks of one and two hidden layers."""
    input:
        expand(rules.plot_architectures.output, target=PLAN.measured),
        figures_behind(step, PLAN.measured),


step = Step(
    WORKSHOP,
    "retrain_variant",
    f"{PAPER}/variants",
    ["seed", "tails.paper.training"],
    values=lambda wildcards: {"variant": VARIANTS[wildcards.variant]},
    each=("variant",),
)


rule retrain_variant:
    """Train with one choice changed, and sum the new scores of every star."""
    input:
        step.inputs,
        regions=rules.partition_stars.output.regions,
        field=rules.survey_field.output.field,
        sample=rules.survey_field.output.sample,
    output:
        sums=f"{PAPER}/variants/{{variant}}.npz",
        status=f"{PAPER}/variants/{{variant}}.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        **resources(mem_mb=1200, minutes=15, minutes_per_input_gb=2),
    params:
        **step.params,
    script:
        "../workflow/scripts/retrain_variant.py"


step = Step(WORKSHOP, "plot_robustness", PAPER, ["plots", *PAPER_MAP, "tails.paper.robustness"])


rule plot_robustness:
    """Set each variant's map beside the run's own."""
    input:
        step.inputs,
        sums=f"{PAPER}/sums.npz",
        retrained=expand(rules.retrain_variant.output.sums, variant=VARIANTS, allow_missing=True),
        statuses=expand(rules.retrain_variant.output.status, variant=VARIANTS, allow_missing=True),
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.catalog,
    output:
        table=f"{PAPER}/robustness.ecsv",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1500, minutes=10),
    params:
        **step.params,
    script:
        "../workflow/scripts/plot_robustness.py"


rule robustness:
    """Target: vary the candidate radius, the field sample and the smoothing."""
    input:
        expand(rules.plot_robustness.output, target=PLAN.measured),
        figures_behind(step, PLAN.measured),
