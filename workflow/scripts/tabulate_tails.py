from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.members import list_members
from skysieve.tails.sample import Sample
from skysieve.tails.tables import member_table, track_table
from skysieve.tails.tail import Tracing
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    catalog = read_json(job.input.catalog)
    field, tracing = Field.load(job.input.field), Tracing.load(job.input.tracing)
    members, diagrams = list_members(
        job.input.regions,
        job.input.scores,
        field,
        Sample.load(job.input.sample),
        tracing,
        catalog["reference_band"],
        job.setting("tails.members.min_probability"),
    )
    member_table(members, catalog["simulated"]).write(job.output("members"))
    track_table(tracing, field.projection, catalog["simulated"]).write(job.output("track"))
    diagrams.save(job.output("diagrams"))
