from pathlib import Path

from skysieve.config.zou2009 import ContourSettings, LuminositySettings
from skysieve.sky.images import write_sky_image
from skysieve.storage import read_json, write_json
from skysieve.tails.field import Field
from skysieve.tails.paper.contours import outline_tails
from skysieve.tails.paper.luminosity import (
    group_members,
    luminosity_functions,
    magnitude_differences,
    probable_members,
)
from skysieve.tails.paper.maps import PaperMap
from skysieve.tails.paper.measurements import (
    cleaned_density_deg2,
    clumps,
    radial_profiles,
    summarise,
)
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    contours = job.setting("tails.paper.contours", ContourSettings)
    luminosity = job.setting("tails.paper.luminosity", LuminositySettings)
    simulated = read_json(job.input.catalog)["simulated"]
    sky, field = PaperMap.load(job.input.map), Field.load(job.input.field)

    outline = outline_tails(sky, field, contours)
    outline.save(job.output("outline"))
    write_json(job.output("summary"), summarise(sky, outline) | {"simulated": simulated})
    images = {"density": sky.surface_density_deg2, "cleaned": cleaned_density_deg2(outline)}
    for name, image in images.items():
        write_sky_image(job.output(name), sky.grid, image, "deg-2", simulated, "surface density")

    files = sorted(Path(job.input.stars).glob("*.parquet"))
    members = probable_members(files, luminosity.min_probability, outline)
    groups = group_members(members, outline, field, luminosity.cluster_radius_arcmin)
    tables = {
        "profiles": radial_profiles(outline, contours.profile_step_deg),
        "clumps": clumps(outline),
        "differences": magnitude_differences(groups, outline),
        "luminosity": luminosity_functions(groups, luminosity),
    }
    for name, table in tables.items():
        table.meta["simulated"] = simulated
        table.write(job.output(name))
