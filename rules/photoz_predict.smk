rule predict_redshifts:
    """Apply a trained model to `predict`, in chunks that run side by side."""
    input:
        catalog=GALAXY_FILES["predict"],
        model=SAVED_MODEL or [rules.train_redshifts.output.model],
    output:
        redshifts=f"{PHOTOZ_FOLDER}/{{method}}/redshifts.parquet",
        distributions=f"{PHOTOZ_FOLDER}/{{method}}/distributions.fits",
        counts=f"{PHOTOZ_FOLDER}/{{method}}/redshifts.json",
    log:
        f"{LOGS}/predict_redshifts/{{method}}.log",
    benchmark:
        f"{LOGS}/predict_redshifts/{{method}}.tsv"
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10, per_input_gb=10),
    params:
        uses=uses(
            "predict_redshifts",
            catalog=GALAXY_READING["predict"],
            stamps=file_stamps(SAVED_MODEL),
        ),
    script:
        "../workflow/scripts/predict_redshifts.py"


if SAVED_MODEL:

    rule recall_metrics:
        """Copy out the test results that a saved model carries."""
        input:
            model=SAVED_MODEL,
        output:
            metrics=f"{PHOTOZ_FOLDER}/{{method}}/metrics.json",
        log:
            f"{LOGS}/recall_metrics/{{method}}.log",
        benchmark:
            f"{LOGS}/recall_metrics/{{method}}.tsv"
        group:
            "report"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(400),
            runtime=minutes(5),
        params:
            uses=uses("recall_metrics", stamps=file_stamps(SAVED_MODEL)),
        script:
            "../workflow/scripts/recall_metrics.py"
