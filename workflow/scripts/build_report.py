from skysieve.report.page import findings_text, render_page
from skysieve.report.run import run_chapters
from skysieve.workflow.job import run_job

with run_job(globals()) as job:
    config, page = job.setting("config"), job.output("report")
    chapters, simulated = run_chapters(page.parent, config)
    page.write_text(render_page(chapters, config, simulated), encoding="utf-8")
    job.output("findings").write_text(findings_text(chapters, simulated), encoding="utf-8")
