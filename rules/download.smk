import re

from skysieve.workflow.sources import missing_tiles

with stop_on_mistake():
    DOWNLOADS = list(missing_tiles(SETTINGS))

if DOWNLOADS and workflow.global_resources.get("skyserver_connections") is None:
    workflow.register_resource("skyserver_connections", 2)

# Only absent tiles have a rule, so no change of code or settings, nor --forceall, fetches again.
for tile_label, tile_folder, tile_requests in DOWNLOADS:

    rule:
        """Fetch one tile from SkyServer into the cache, checked against a count."""
        name:
            f"download_{tile_label}_tile"
        output:
            tile=f"{tile_folder}/{{tile}}.parquet",
        log:
            f"{LOGS}/download_{tile_label}/{{tile}}.log",
        benchmark:
            f"{LOGS}/download_{tile_label}/{{tile}}.tsv"
        wildcard_constraints:
            tile="|".join(map(re.escape, tile_requests)),
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(1000),
            runtime=minutes(120),
            skyserver_connections=1,
        params:
            uses=lambda wildcards, requests=tile_requests: requests[wildcards.tile],
        script:
            "../workflow/scripts/download_tile.py"
