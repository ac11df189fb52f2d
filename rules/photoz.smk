from skysieve.catalog.files import expand_paths
from skysieve.config.photoz import SimulatedGalaxies
from skysieve.workflow.sources import dust_map_files, source_files
from skysieve.workflow.staleness import file_stamps

PHOTOZ_FOLDER = f"{RESULTS}/photoz"
GALAXY_SOURCES = {"training": PHOTOZ.training, "predict": PHOTOZ.predict}
GALAXY_COLUMNS = {"training": PHOTOZ.columns, "predict": PHOTOZ.columns}
if PHOTOZ.predict_columns is not None:
    GALAXY_COLUMNS["predict"] = PHOTOZ.predict_columns

with stop_on_mistake():
    GALAXY_DUST_MAP = dust_map_files(PHOTOZ.photometry)
    GALAXY_FILES = {
        label: source_files(source, label, RESULTS) if source else []
        for label, source in GALAXY_SOURCES.items()
    }
    SAVED_MODEL = expand_paths([PHOTOZ.model], "photoz.model") if PHOTOZ.model else []

# All that reading a catalogue depends on, in the form that `workflow.galaxy_jobs` takes.
GALAXY_READING = {
    label: {
        "files": GALAXY_FILES[label],
        "stamps": file_stamps(
            GALAXY_DUST_MAP + (GALAXY_FILES[label] if isinstance(source, tuple) else [])
        ),
        "columns": GALAXY_COLUMNS[label],
        "photometry": RESOLVED["photoz"]["photometry"],
        "simulated": isinstance(source, SimulatedGalaxies),
    }
    for label, source in GALAXY_SOURCES.items()
    if source
}

PHOTOZ_RESULTS = [
    f"{PHOTOZ_FOLDER}/catalog.json",
    *(
        f"{PHOTOZ_FOLDER}/{method}/{name}"
        for method in PHOTOZ.methods
        for name in (
            "redshifts.parquet",
            "distributions.fits",
            "redshifts.json",
            "metrics.json",
            "figures",
        )
    ),
]


rule simulate_galaxies:
    """Simulate galaxies like those of SDSS's main sample."""
    output:
        catalog=f"{RESULTS}/simulated/{{label}}.parquet",
    log:
        f"{LOGS}/simulate_galaxies/{{label}}.log",
    benchmark:
        f"{LOGS}/simulate_galaxies/{{label}}.tsv"
    wildcard_constraints:
        label="training|predict",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600),
        runtime=minutes(30),
    params:
        uses=lambda wildcards: uses("simulate_galaxies", f"photoz.{wildcards.label}", "seed"),
    script:
        "../workflow/scripts/simulate_galaxies.py"


rule describe_galaxies:
    """Record the catalogues' columns and checksums, and what the cuts on spectra remove."""
    input:
        catalogs=list(dict.fromkeys(GALAXY_FILES["training"] + GALAXY_FILES["predict"])),
        model=SAVED_MODEL,
    output:
        summary=f"{PHOTOZ_FOLDER}/catalog.json",
    log:
        f"{LOGS}/describe_galaxies.log",
    benchmark:
        f"{LOGS}/describe_galaxies.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10, per_input_gb=2),
    params:
        uses=uses(
            "describe_galaxies",
            "photoz.cuts",
            catalogs=GALAXY_READING,
            stamps=file_stamps(SAVED_MODEL),
        ),
    script:
        "../workflow/scripts/describe_galaxies.py"


if PHOTOZ.training:

    include: "photoz_train.smk"
    include: "photoz_table.smk"


if PHOTOZ.predict:

    include: "photoz_predict.smk"


rule plot_redshifts:
    """Draw one method's types, accuracy, calibration and catalogue."""
    input:
        metrics=f"{PHOTOZ_FOLDER}/{{method}}/metrics.json",
        counts=f"{PHOTOZ_FOLDER}/{{method}}/redshifts.json",
        held_out=rules.train_redshifts.output.held_out if PHOTOZ.training else [],
    output:
        figures=figure_folder(f"{PHOTOZ_FOLDER}/{{method}}/figures"),
    log:
        f"{LOGS}/plot_redshifts/{{method}}.log",
    benchmark:
        f"{LOGS}/plot_redshifts/{{method}}.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, per_input_mb=3),
        runtime=minutes(10),
    params:
        uses=uses("plot_redshifts", "plots"),
    script:
        "../workflow/scripts/plot_redshifts.py"
