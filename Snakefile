from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"


if TAILS:

    include: "rules/simulate_stars.smk"


include: "rules/download.smk"


if TAILS:

    include: "rules/stars.smk"
    include: "rules/field.smk"
    include: "rules/score.smk"
    include: "rules/king.smk"
    include: "rules/measure.smk"
    include: "rules/paper.smk"


if PHOTOZ:

    include: "rules/photoz.smk"


include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.build_report.output.report,
        force_forgotten,
