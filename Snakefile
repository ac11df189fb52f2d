from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/downloads.smk"


if TAILS:

    include: "rules/stars.smk"
    include: "rules/stream.smk" if TAILS.stream else "rules/surveying.smk"
    include: "rules/tails.smk"


if TAILS and not TAILS.stream:

    include: "rules/zou2009.smk"
    include: "rules/studies.smk"


if PHOTOZ:

    include: "rules/photoz.smk"


if PHOTOZ and PHOTOZ.training:

    include: "rules/zhang2009.smk"


include: "rules/report.smk"


if PLAN.clusters:

    include: "rules/clusters.smk"


rule all:
    default_target: True
    input:
        f"{RESULTS}/report.html",
        figures_behind(HOOKS.reports[PLAN.name], [PLAN.name]),


onstart:
    HOOKS.start(logger)


onsuccess:
    HOOKS.succeed()


onerror:
    HOOKS.fail()
