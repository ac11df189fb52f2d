from skysieve.config.simulation import StarSimulation

TARGET = "results/{target}/tails"
REGIONS = [f"{TARGET}/regions/{region}.parquet" for region in PLAN.regions]
READING = ["tails.columns", "tails.photometry", "tails.cuts", "tails.regions"]
SIMULATED_STARS = f"{RESULTS}/simulated/stars.parquet"

# Besides its own files, a target may read the simulated survey or a catalogue that clusters share.
STAR_SOURCES = {
    folder: (
        expand([f"{TARGET}/catalog.json", *REGIONS], target=PLAN.name)
        if target.stars.shared
        else [SIMULATED_STARS] * target.stars.simulated
    )
    for folder, target in PLAN.targets.items()
}

if isinstance(TAILS.catalog, StarSimulation):
    step = Step(WORKSHOP, "simulate_stars", f"{RESULTS}/simulated", ["tails.catalog", "seed"])

    rule simulate_stars:
        """Simulate an SDSS-like or Gaia-like survey. No rule of the analysis reads the truth."""
        input:
            step.inputs,
        output:
            catalog=SIMULATED_STARS,
            components=f"{RESULTS}/simulated/stars-components.parquet",
            truth=f"{RESULTS}/simulated/stars-truth.json",
        log:
            step.log,
        benchmark:
            step.benchmark
        conda:
            ENVIRONMENT
        threads: 2
        resources:
            **resources(mem_mb=1500, minutes=30),
        params:
            **step.params,
        script:
            "../workflow/scripts/simulate_stars.py"


step = Step(
    WORKSHOP,
    "partition_stars",
    TARGET,
    READING,
    files=lambda wildcards: [*PLAN.targets[wildcards.target].stars.files, *PLAN.star_dust_map],
    values=lambda wildcards: {"stars": PLAN.targets[wildcards.target].stars},
)


rule partition_stars:
    """Read the catalogue once: cut it, deredden it and give each star to one region."""
    input:
        step.inputs,
        made=lambda wildcards: STAR_SOURCES[wildcards.target],
    output:
        regions=REGIONS,
        catalog=f"{TARGET}/catalog.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        **resources(mem_mb=1500, minutes=10, minutes_per_input_gb=2),
    params:
        **step.params,
    script:
        "../workflow/scripts/partition_stars.py"
