"""A run's targets, files and downloads, known before any job starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from skysieve.catalog.archives.planning import DownloadPlan
from skysieve.catalog.files import expand_paths
from skysieve.config.run import Config
from skysieve.errors import InputError
from skysieve.photoz.catalogs import galaxy_files
from skysieve.tails.methods import METHODS
from skysieve.tails.target import Target, plan_targets


def _files(pattern: str | None, key: str) -> list[str]:
    return expand_paths([pattern], key) if pattern else []


@dataclass(frozen=True)
class Download:
    name: str
    folder: str
    connections: str
    requests: dict[str, dict[str, Any]]
    """By the stem of each file that the cache lacks."""

    def uses(self, wildcards: Any) -> dict[str, Any]:
        request = self.requests[wildcards.parcel]
        return {"settings": {}, "files": [], "values": {"request": request}}


class Plan:
    """The wildcard `target` is a folder under results/: the run's own, or one cluster's."""

    def __init__(self, config: Config) -> None:
        self.config, self.name = config, config.name
        self.results = f"results/{config.name}"
        self.targets: dict[str, Target] = {}
        self.galaxies: dict[str, list[str]] = {}
        """The files of `training` and `predict`. A simulated catalogue has none."""
        self._downloads: list[tuple[str, DownloadPlan | None]] = []
        self._configs = {self.name: config}
        if tails := config.tails:
            self.mask = _files(tails.footprint.mask, "tails.footprint.mask")
            self.seeds = _files(
                tails.stream.members if tails.stream else None, "tails.stream.members"
            )
            if len(self.seeds) > 1:
                raise InputError("tails.stream.members must name one file.")
            self.star_dust_map = _files(tails.photometry.dust_map, "tails.photometry.dust_map")
            for target in plan_targets(tails):
                folder = f"{self.name}/clusters/{target.label}" if target.label else self.name
                self.targets[folder] = target
                self._downloads.append(("stars", target.download))
                if target.label:
                    own = {"tails": target.settings, "photoz": None}
                    self._configs[folder] = config.model_copy(update=own)
        if photoz := config.photoz:
            self.saved_model = _files(photoz.model, "photoz.model")
            self.galaxy_dust_map = _files(photoz.photometry.dust_map, "photoz.photometry.dust_map")
            for key in (key for key in ("training", "predict") if getattr(photoz, key)):
                self.galaxies[key], download = galaxy_files(key, photoz)
                self._downloads.append((key, download))

    @cached_property
    def resolved(self) -> dict[str, dict[str, Any]]:
        """Each target's config as plain values. A cluster's is that of a run of its own."""
        return {folder: each.model_dump(mode="json") for folder, each in self._configs.items()}

    @property
    def clusters(self) -> list[str]:
        return [folder for folder in self.targets if folder != self.name]

    @property
    def measured(self) -> list[str]:
        """The targets that have a cluster."""
        return self.clusters or [self.name]

    @property
    def regions(self) -> tuple[str, ...]:
        """Every target has the same."""
        return next(iter(self.targets.values())).stars.regions.names

    @property
    def has_whole_cluster_jobs(self) -> bool:
        """With nothing to run side by side, separate jobs would spend most time starting."""
        methods = self.config.tails.methods if self.config.tails else ()
        have_own_rules = any(METHODS[method].chapters for method in methods)
        return bool(self.clusters) and len(self.regions) == 1 and not have_own_rules

    def downloads(self) -> Iterator[Download]:
        """Yield what is absent from each folder of the cache. Targets may share files."""
        found: dict[Path, Download] = {}
        for name, plan in self._downloads:
            for file, request in plan.requests.items() if plan else ():
                if plan and not (path := Path(file)).exists():
                    empty = Download(name, str(path.parent), plan.connections, {})
                    found.setdefault(path.parent, empty).requests[path.stem] = request
        for download in found.values():
            for number, request in enumerate(download.requests.values(), 1):
                request["progress"] = f"{number} of {len(download.requests)}"
            yield download

    def check_first_rows(self) -> None:
        """Find most mistakes in a first run's catalogue before any job waits in a queue."""
        target = self.targets.get(self.name)
        if target and target.stars.files and not target.download:
            from skysieve.catalog.partition import StarCatalog  # Later runs start without it.

            tails = target.settings
            photometry = tails.photometry.model_copy(update={"dust_map": None})
            StarCatalog.open(target.stars.files[:1], tails.columns, photometry, tails.cuts)
