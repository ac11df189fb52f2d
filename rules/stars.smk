from skysieve.workflow.sources import check_star_columns, dust_map_files, plan_regions, source_files
from skysieve.workflow.staleness import file_stamps

with stop_on_mistake():
    STAR_FILES = source_files(TAILS.catalog, "stars", RESULTS, TAILS)
    USERS_STAR_FILES = STAR_FILES if isinstance(TAILS.catalog, tuple) else []
    STAR_DUST_MAP = dust_map_files(TAILS.photometry)
    REGIONS = list(plan_regions(TAILS, STAR_FILES).names)
    # On later runs the first job makes the same check, and start-up stays quick.
    if USERS_STAR_FILES and workflow.is_main_process and not Path(RESULTS, "tails").exists():
        check_star_columns(TAILS, USERS_STAR_FILES)


rule partition_stars:
    """Read the catalogue once: cut it, deredden it and give each star to one region."""
    input:
        catalog=STAR_FILES,
        dust_map=STAR_DUST_MAP,
    output:
        regions=[f"{RESULTS}/tails/regions/{region}.parquet" for region in REGIONS],
        summary=f"{RESULTS}/tails/catalog.json",
    log:
        f"{LOGS}/partition_stars.log",
    benchmark:
        f"{LOGS}/partition_stars.tsv"
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10, per_input_gb=2),
    params:
        uses=uses(
            "partition_stars",
            "tails.columns",
            "tails.photometry",
            "tails.cuts",
            "tails.regions",
            names=REGIONS,
            order=STAR_FILES,
            stamps=file_stamps(USERS_STAR_FILES + STAR_DUST_MAP),
            simulated=hasattr(TAILS.catalog, "simulate"),
            # Only to notice RA in hours. It is rounded so that recentring reads nothing again.
            cluster_ra=round(TAILS.cluster.ra),
        ),
    script:
        "../workflow/scripts/partition_stars.py"
