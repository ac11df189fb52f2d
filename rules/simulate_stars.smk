from skysieve.config.simulation import SimulatedStars

if isinstance(TAILS.catalog, SimulatedStars):

    rule simulate_stars:
        """Simulate an SDSS-like survey of Palomar 5. No rule of the analysis reads the truth."""
        output:
            catalog=f"{RESULTS}/simulated/stars.parquet",
            components=f"{RESULTS}/simulated/stars-components.parquet",
            truth=f"{RESULTS}/simulated/stars-truth.json",
        log:
            f"{LOGS}/simulate_stars.log",
        benchmark:
            f"{LOGS}/simulate_stars.tsv"
        conda:
            ENVIRONMENT
        threads: 2
        resources:
            mem_mb=memory(1500),
            runtime=minutes(30),
        params:
            uses=uses("simulate_stars", "tails.catalog", "seed"),
        script:
            "../workflow/scripts/simulate_stars.py"
