from skysieve.photoz.paper.layout import PATTERNS, SAMPLES

TABLE_FOLDER = f"{PHOTOZ_FOLDER}/table"


rule choose_table_sample:
    """Type and cut the galaxies of Table 1, and find the input patterns that they can supply."""
    input:
        catalog=GALAXY_FILES["training"],
    output:
        sample=f"{TABLE_FOLDER}/sample.npz",
    log:
        f"{LOGS}/choose_table_sample.log",
    benchmark:
        f"{LOGS}/choose_table_sample.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000, per_input_mb=4),
        runtime=minutes(15),
    params:
        uses=uses(
            "choose_table_sample",
            "photoz.cuts",
            "photoz.paper.max_petrosian_r",
            "photoz.paper.kmeans_restarts",
            "photoz.paper.type_magnitudes",
            "seed",
            catalog=GALAXY_READING["training"],
        ),
    script:
        "../workflow/scripts/choose_table_sample.py"


rule fit_table_cell:
    """Search for the best architecture for one input pattern and one sample."""
    input:
        sample=rules.choose_table_sample.output.sample,
    output:
        cell=f"{TABLE_FOLDER}/cells/{{pattern}}.{{sample}}.npz",
    log:
        f"{LOGS}/fit_table_cell/{{pattern}}.{{sample}}.log",
    benchmark:
        f"{LOGS}/fit_table_cell/{{pattern}}.{{sample}}.tsv"
    wildcard_constraints:
        pattern="|".join(PATTERNS),
        sample="|".join(SAMPLES),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, per_input_mb=2),
        runtime=minutes(30),
    params:
        uses=uses(
            "fit_table_cell",
            "photoz.table.architectures",
            "photoz.paper.weight_decay",
            "photoz.paper.max_epochs",
            "seed",
        ),
    script:
        "../workflow/scripts/fit_table_cell.py"


rule assemble_table:
    """Gather the cells, with the mixed rms and bootstrap errors."""
    input:
        sample=rules.choose_table_sample.output.sample,
        cells=expand(rules.fit_table_cell.output.cell, pattern=PATTERNS, sample=SAMPLES),
    output:
        table=f"{TABLE_FOLDER}/table1.ecsv",
        summary=f"{TABLE_FOLDER}/table1.json",
    log:
        f"{LOGS}/assemble_table.log",
    benchmark:
        f"{LOGS}/assemble_table.tsv"
    group:
        "table"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, per_input_mb=2),
        runtime=minutes(15),
    params:
        uses=uses(
            "assemble_table",
            "photoz.table.bootstrap_samples",
            "seed",
            simulated=GALAXY_READING["training"]["simulated"],
        ),
    script:
        "../workflow/scripts/assemble_table.py"


rule plot_table:
    """Draw Table 1 beside the paper's figures."""
    input:
        summary=rules.assemble_table.output.summary,
    output:
        figures=figure_folder(f"{TABLE_FOLDER}/figures"),
    log:
        f"{LOGS}/plot_table.log",
    benchmark:
        f"{LOGS}/plot_table.tsv"
    group:
        "table"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        uses=uses("plot_table", "plots"),
    script:
        "../workflow/scripts/plot_table.py"


rule photoz_table:
    """Make the counterpart of Table 1 of Zhang, Li & Zhao (2009)."""
    input:
        rules.assemble_table.output.table,
        rules.plot_table.output.figures,
    localrule: True
