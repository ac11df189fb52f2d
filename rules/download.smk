import re

from skysieve.workflow.sources import missing_tiles

with stop_on_mistake():
    MISSING_TILES = missing_tiles(SETTINGS)

# Only absent tiles have a rule, so no change of code or settings, nor --forceall, fetches again.
if MISSING_TILES:
    if workflow.global_resources.get("skyserver_connections") is None:
        workflow.register_resource("skyserver_connections", 2)

    rule download_tile:
        """Fetch one tile from SkyServer into the cache, checked against a count."""
        output:
            tile="{tile}.parquet",
        log:
            LOGS + "/download_tile/{tile}.log",
        benchmark:
            LOGS + "/download_tile/{tile}.tsv"
        wildcard_constraints:
            tile="|".join(map(re.escape, MISSING_TILES)),
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(1000),
            runtime=minutes(120),
            skyserver_connections=1,
        params:
            uses=lambda wildcards: {"request": MISSING_TILES[wildcards.tile]},
        script:
            "../workflow/scripts/download_tile.py"
