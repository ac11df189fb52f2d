"""A run of both analyses that takes seconds."""

NAME = "tiny"
RESULTS = f"results/{NAME}"
TINY = {
    "name": NAME,
    "plots": {"dpi": 50},
    "tails": {
        "catalog": {"simulate": "pal5", "ra": [228, 230.5], "dec": [-1.3, 1.2]},
        "cluster": {"ra": 229.022, "dec": -0.112},
        "regions": {
            "west": {"ra": [228, 229.5], "dec": [-2, 2]},
            "east": {"ra": [229, 231], "dec": [-2, 2]},
        },
        "likelihood_ratio": {"networks_per_fold": 1, "epochs": 8, "max_field_stars": 5000},
        "tracing": {"particles": 1000},
    },
    "photoz": {
        "training": {"simulate": "galaxies", "count": 1000},
        "mixture": {"folds": 2, "repeats": 1, "max_epochs": 5},
    },
}
GALAXIES_ONLY = {key: value for key, value in TINY.items() if key != "tails"}
