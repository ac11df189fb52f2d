rule train_redshifts:
    """Fit one method's types and networks, and test them on galaxies that they did not see."""
    input:
        catalog=GALAXY_FILES["training"],
    output:
        model=f"{PHOTOZ_FOLDER}/{{method}}/model.npz",
        held_out=f"{PHOTOZ_FOLDER}/{{method}}/held-out.npz",
        metrics=f"{PHOTOZ_FOLDER}/{{method}}/metrics.json",
    log:
        f"{LOGS}/train_redshifts/{{method}}.log",
    benchmark:
        f"{LOGS}/train_redshifts/{{method}}.tsv"
    wildcard_constraints:
        method="mixture|paper",
    conda:
        ENVIRONMENT
    threads: lambda wildcards: 4 if wildcards.method == "mixture" else 1
    resources:
        mem_mb=memory(2000, per_input_mb=10),
        runtime=minutes(30, per_input_gb=60),
    params:
        uses=lambda wildcards: uses(
            "train_redshifts",
            f"photoz.{wildcards.method}",
            "photoz.cuts",
            "photoz.magnitudes",
            "seed",
            catalog=GALAXY_READING["training"],
        ),
    script:
        "../workflow/scripts/train_redshifts.py"


if not PHOTOZ.predict:

    rule write_held_out_redshifts:
        """Write the training galaxies' estimates, each from networks that did not see it."""
        input:
            catalog=GALAXY_FILES["training"],
            held_out=rules.train_redshifts.output.held_out,
        output:
            redshifts=f"{PHOTOZ_FOLDER}/{{method}}/redshifts.parquet",
            distributions=f"{PHOTOZ_FOLDER}/{{method}}/distributions.fits",
            counts=f"{PHOTOZ_FOLDER}/{{method}}/redshifts.json",
        log:
            f"{LOGS}/write_held_out_redshifts/{{method}}.log",
        benchmark:
            f"{LOGS}/write_held_out_redshifts/{{method}}.tsv"
        group:
            "report"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(600, per_input_mb=3),
            runtime=minutes(10),
        params:
            uses=uses("write_held_out_redshifts", catalog=GALAXY_READING["training"]),
        script:
            "../workflow/scripts/write_held_out_redshifts.py"
