# Table 1 of Zhang, Li & Zhao (2009).
from skysieve.photoz.paper.layout import PATTERNS, SAMPLES

TABLE = f"{GALAXIES}/table"

step = Step(
    WORKSHOP,
    "choose_table_sample",
    TABLE,
    [
        *GALAXY_READING["training"],
        "photoz.cuts",
        "photoz.paper.max_petrosian_r",
        "photoz.paper.kmeans_restarts",
        "photoz.paper.type_magnitudes",
        "seed",
    ],
    files=GALAXY_FILES["training"],
    values={"catalogs": {"training": PLAN.galaxies["training"]}},
)


rule choose_table_sample:
    """Type and cut the galaxies of Table 1, and find the input patterns that they can supply."""
    input:
        step.inputs,
        training=SIMULATED_GALAXIES["training"],
    output:
        sample=f"{TABLE}/sample.npz",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=1000, minutes=15, mem_per_input_mb=4),
    params:
        **step.params,
    script:
        "../workflow/scripts/choose_table_sample.py"


step = Step(
    WORKSHOP,
    "fit_table_cell",
    f"{TABLE}/cells",
    ["photoz.table.architectures", "photoz.paper.weight_decay", "photoz.paper.max_epochs", "seed"],
    each=("pattern", "sample"),
)


rule fit_table_cell:
    """Search for the best architecture for one input pattern and one sample."""
    input:
        step.inputs,
        sample=rules.choose_table_sample.output.sample,
    output:
        cell=f"{TABLE}/cells/{{pattern}}.{{sample}}.npz",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=600, minutes=30, mem_per_input_mb=2),
    params:
        **step.params,
    script:
        "../workflow/scripts/fit_table_cell.py"


step = Step(
    WORKSHOP,
    "assemble_table",
    TABLE,
    ["photoz.table.bootstrap_samples", "plots", "seed"],
    values={"simulated": bool(SIMULATED_GALAXIES["training"])},
)


rule assemble_table:
    """Gather the cells, with the mixed rms and bootstrap errors, and draw them."""
    input:
        step.inputs,
        sample=rules.choose_table_sample.output.sample,
        cells=expand(rules.fit_table_cell.output, pattern=PATTERNS, sample=SAMPLES),
    output:
        table=f"{TABLE}/table1.ecsv",
        summary=f"{TABLE}/table1.json",
    log:
        step.log,
    benchmark:
        step.benchmark
    conda:
        ENVIRONMENT
    resources:
        **resources(mem_mb=600, minutes=15, mem_per_input_mb=2),
    params:
        **step.params,
    script:
        "../workflow/scripts/assemble_table.py"


rule photoz_table:
    """Target: the counterpart of the paper's Table 1."""
    input:
        rules.assemble_table.output,
        figures_behind(step, [PLAN.name]),
