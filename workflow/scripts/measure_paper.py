from skysieve.sky.images import SkyImage
from skysieve.storage import read_json, write_json
from skysieve.tails.field import Field
from skysieve.tails.paper.contours import outline_tails
from skysieve.tails.paper.luminosity import (
    group_members,
    luminosity_functions,
    magnitude_differences,
    probable_members,
)
from skysieve.tails.paper.maps import smooth_map
from skysieve.tails.paper.measurements import (
    cleaned_density_deg2,
    clumps,
    radial_profiles,
    summarise,
)
from skysieve.tails.scores import Sums
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    contours, luminosity = job.tails.paper.contours, job.tails.paper.luminosity
    simulated, field = read_json(job.input.catalog)["simulated"], Field.load(job.input.field)
    sky = smooth_map(
        Sums.load(job.input.sums), field, job.tails.paper.map, job.tails.smoothing_arcmin
    )
    sky.save(job.output("map"))
    outline = outline_tails(sky, field, contours)
    outline.save(job.output("outline"))
    write_json(job.output("summary"), summarise(sky, outline) | {"simulated": simulated})

    images = {"density": sky.surface_density_deg2, "cleaned": cleaned_density_deg2(outline)}
    for name, image in images.items():
        SkyImage(sky.grid, image, "surface density", "deg-2").save(job.output(name), simulated)

    members = probable_members(job.input.stars, luminosity.min_probability, outline)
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
