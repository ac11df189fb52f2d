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
    group:
        "measure"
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


rule measure_paper:
    """Follow the contours, and measure densities, peaks and luminosity functions."""
    input:
        map=rules.smooth_paper.output.map,
        stars=rules.merge_regions.output.stars.format(method="paper"),
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        summary=f"{PAPER}/measurements.json",
        outline=f"{PAPER}/outline.npz",
        density=f"{PAPER}/surface_density.fits",
        cleaned=f"{PAPER}/surface_density_cleaned.fits",
        profiles=f"{PAPER}/radial_profiles.ecsv",
        clumps=f"{PAPER}/clumps.ecsv",
        differences=f"{PAPER}/magnitude_differences.ecsv",
        luminosity=f"{PAPER}/luminosity_functions.ecsv",
    log:
        f"{LOGS}/measure_paper.log",
    benchmark:
        f"{LOGS}/measure_paper.tsv"
    group:
        "measure"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1200),
        runtime=minutes(10),
    params:
        uses=uses("measure_paper", "tails.paper.contours", "tails.paper.luminosity"),
    script:
        "../workflow/scripts/measure_paper.py"


rule plot_paper_training:
    """Draw the paper's Figures 5 and 7."""
    input:
        stars=rules.train_paper.output.stars,
        summary=rules.train_paper.output.summary,
        catalog=rules.partition_stars.output.summary,
    output:
        figures=figure_folder(f"{PAPER}/figures/training"),
    log:
        f"{LOGS}/plot_paper_training.log",
    benchmark:
        f"{LOGS}/plot_paper_training.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        uses=uses("plot_paper_training", "plots"),
    script:
        "../workflow/scripts/plot_paper_training.py"


rule plot_paper_maps:
    """Draw the paper's Figures 8, 9, 10 and 12."""
    input:
        map=rules.smooth_paper.output.map,
        outline=rules.measure_paper.output.outline,
        profiles=rules.measure_paper.output.profiles,
        clumps=rules.measure_paper.output.clumps,
        luminosity=rules.measure_paper.output.luminosity,
        field=rules.survey_field.output.field,
        catalog=rules.partition_stars.output.summary,
    output:
        figures=figure_folder(f"{PAPER}/figures/contours"),
    log:
        f"{LOGS}/plot_paper_maps.log",
    benchmark:
        f"{LOGS}/plot_paper_maps.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1200),
        runtime=minutes(10),
    params:
        uses=uses("plot_paper_maps", "plots", "tails.paper.faint_contour_sigma"),
    script:
        "../workflow/scripts/plot_paper_maps.py"


include: "plot_survey.smk"
include: "paper_studies.smk"


PAPER_RESULTS = [
    *rules.train_paper.output,
    *rules.smooth_paper.output,
    *rules.measure_paper.output,
    *rules.plot_paper_training.output,
    *rules.plot_paper_maps.output,
]
