from skysieve.config.photoz import SimulatedGalaxies

GALAXIES = f"{RESULTS}/photoz"
ESTIMATOR = f"{GALAXIES}/{{method}}"
ESTIMATED = "predict" if PHOTOZ.predict else "training"

# For `training` and `predict`: the simulated catalogue, if that is the source.
SIMULATED_GALAXIES = {
    key: [f"{RESULTS}/simulated/{key}.parquet"]
    * isinstance(getattr(PHOTOZ, key), SimulatedGalaxies)
    for key in PLAN.galaxies
}
GALAXY_READING = {
    "training": ["photoz.photometry", "photoz.columns"],
    "predict": ["photoz.photometry", "photoz.columns", "photoz.predict_columns"],
}
GALAXY_FILES = {key: [*files, *PLAN.galaxy_dust_map] for key, files in PLAN.galaxies.items()}

step = Step(
    WORKSHOP,
    "simulate_galaxies",
    f"{RESULTS}/simulated",
    lambda wildcards: ["seed", f"photoz.{wildcards.key}"],
    each=("key",),
)


rule simulate_galaxies:
    """Simulate galaxies like those of SDSS's main sample."""
    input:
        step.inputs,
    output:
        catalog=f"{RESULTS}/simulated/{{key}}.parquet",
    log:
        step.log,
    benchmark:
        step.benchmark
    wildcard_constraints:
        key=one_of(GALAXY_READING),
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=600, minutes=30),
    params:
        **step.params,
    script:
        "../workflow/scripts/simulate_galaxies.py"


step = Step(
    WORKSHOP,
    "describe_galaxies",
    GALAXIES,
    [*GALAXY_READING["predict"], "photoz.cuts", "photoz.magnitudes"],
    files=sum(GALAXY_FILES.values(), PLAN.saved_model),
    values={"catalogs": PLAN.galaxies, "model": PLAN.saved_model},
)


rule describe_galaxies:
    """Record the catalogues' columns and checksums, and what the cuts on spectra remove."""
    input:
        step.inputs,
        **SIMULATED_GALAXIES,
    output:
        summary=f"{GALAXIES}/catalog.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1500, minutes=10, minutes_per_input_gb=2),
    params:
        **step.params,
    script:
        "../workflow/scripts/describe_galaxies.py"


if PHOTOZ.training:
    step = Step(
        WORKSHOP,
        "train_redshifts",
        ESTIMATOR,
        lambda wildcards: [
            *GALAXY_READING["training"],
            f"photoz.{wildcards.method}",
            "photoz.cuts",
            "photoz.magnitudes",
            "seed",
        ],
        lambda wildcards: PHOTOZ_METHODS[wildcards.method].modules("trainer"),
        GALAXY_FILES["training"],
        {"catalogs": {"training": PLAN.galaxies["training"]}},
    )

    rule train_redshifts:
        """Fit one method's types and networks, and test them on galaxies that they did not see."""
        input:
            step.inputs,
            training=SIMULATED_GALAXIES["training"],
        output:
            model=f"{ESTIMATOR}/model.npz",
            held_out=f"{ESTIMATOR}/held-out.npz",
            metrics=f"{ESTIMATOR}/metrics.json",
        log:
            step.log,
        benchmark:
            step.benchmark
        conda:
            ENVIRONMENT
        threads: lambda wildcards: PHOTOZ_METHODS[wildcards.method].threads
        resources:
            **resources(mem_mb=2000, minutes=30, mem_per_input_mb=10, minutes_per_input_gb=60),
        params:
            **step.params,
        script:
            "../workflow/scripts/train_redshifts.py"


step = Step(
    WORKSHOP,
    "write_redshifts",
    ESTIMATOR,
    [*GALAXY_READING[ESTIMATED], "photoz.bins", "photoz.cuts", "seed"],
    lambda wildcards: PHOTOZ_METHODS[wildcards.method].modules("model"),
    [*GALAXY_FILES[ESTIMATED], *PLAN.saved_model],
    {"catalogs": {ESTIMATED: PLAN.galaxies[ESTIMATED]}, "model": PLAN.saved_model},
)


rule write_redshifts:
    """Estimate `predict`, or else the training galaxies, with their support and their n(z)."""
    input:
        step.inputs,
        **{ESTIMATED: SIMULATED_GALAXIES[ESTIMATED]},
        trained=rules.train_redshifts.output if PHOTOZ.training else [],
    output:
        redshifts=f"{ESTIMATOR}/redshifts.parquet",
        distributions=f"{ESTIMATOR}/distributions.fits",
        counts=f"{ESTIMATOR}/redshifts.json",
        nz=f"{ESTIMATOR}/nz.ecsv",
        metrics=[] if PHOTOZ.training else f"{ESTIMATOR}/metrics.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    threads: 4 if PHOTOZ.predict else 1
    resources:
        **resources(
            mem_mb=1500,
            minutes=10,
            mem_per_input_mb=0 if PHOTOZ.predict else 3,
            minutes_per_input_gb=10,
        ),
    params:
        **step.params,
    script:
        "../workflow/scripts/write_redshifts.py"


step = Step(
    WORKSHOP,
    "plot_redshifts",
    ESTIMATOR,
    ["plots"],
    lambda wildcards: PHOTOZ_METHODS[wildcards.method].modules("remarks"),
)


rule plot_redshifts:
    """Draw one method's types, accuracy, calibration and catalogue."""
    input:
        step.inputs,
        metrics=f"{ESTIMATOR}/metrics.json",
        counts=rules.write_redshifts.output.counts,
        nz=rules.write_redshifts.output.nz,
        held_out=rules.train_redshifts.output.held_out if PHOTOZ.training else [],
    output:
        captions=f"{ESTIMATOR}/figures/captions.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    group:
        "report"
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=600, minutes=10, mem_per_input_mb=3),
    params:
        **step.params,
    script:
        "../workflow/scripts/plot_redshifts.py"


PHOTOZ_RESULTS = expand(
    [
        *rules.describe_galaxies.output,
        *rules.write_redshifts.output,
        *rules.plot_redshifts.output,
        rules.plot_redshifts.input.metrics,
    ],
    method=PHOTOZ.methods,
)
