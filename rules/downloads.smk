# Only absent files have a rule, so no change of code or settings, nor --forceall, fetches again.
for download in PLAN.downloads():
    if workflow.global_resources.get(download.connections) is None:
        workflow.register_resource(download.connections, 2)

    rule:
        """Fetch one parcel from an archive into the cache, checked against a count."""
        name:
            f"download_{download.name}"
        output:
            parcel=f"{download.folder}/{{parcel}}.parquet",
        log:
            f"{RESULTS}/logs/download_{download.name}/{{parcel}}.log",
        benchmark:
            f"{RESULTS}/logs/download_{download.name}/{{parcel}}.tsv"
        wildcard_constraints:
            parcel=one_of(download.requests),
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **resources(mem_mb=1000, minutes=120),
            **{download.connections: 1},
        params:
            uses=download.uses,
        script:
            "../workflow/scripts/download_parcel.py"
