rule predict_redshifts:
    """Apply a trained model to `predict`, in chunks that run side by side."""
    input:
        catalog=GALAXY_FILES["predict"],
        model=SAVED_MODEL or [rules.train_redshifts.output.model],
    output:
        redshifts=PHOTOZ_FOLDER + "/{method}/redshifts.parquet",
        distributions=PHOTOZ_FOLDER + "/{method}/distributions.fits",
        counts=PHOTOZ_FOLDER + "/{method}/redshifts.json",
    log:
        LOGS + "/predict_redshifts/{method}.log",
    benchmark:
        LOGS + "/predict_redshifts/{method}.tsv"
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
            metrics=PHOTOZ_FOLDER + "/{method}/metrics.json",
        log:
            LOGS + "/recall_metrics/{method}.log",
        benchmark:
            LOGS + "/recall_metrics/{method}.tsv"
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
