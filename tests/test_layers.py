"""Imports run one way, as docs/architecture.md says."""

import re

from skysieve.workflow.code import PACKAGE

# A package may import those of later layers only, so `tails` and `photoz` never meet.
LAYERS = [
    {"cli", "api"},
    {"workflow", "report"},
    {"plots"},
    {"simulate"},
    {"tails", "photoz"},
    {"network", "catalog"},
    {"sky"},
    {"config"},
    {"storage"},
    {"arrays", "errors", "surveys"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def test_imports_run_one_way_and_never_reach_snakemake():
    wrong = []
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        source = file.read_text(encoding="utf-8")
        imported = set(re.findall(r"^\s*from skysieve\.(\w+)", source, re.MULTILINE)) - {own}
        wrong += [(file.name, own, other) for other in imported if DEPTH[other] <= DEPTH[own]]
        if re.search(r"^\s*(from|import) snakemake", source, re.MULTILINE):
            wrong.append((file.name, own, "snakemake"))
    assert wrong == []
