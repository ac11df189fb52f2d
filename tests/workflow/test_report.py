"""What a finished run shows: the terminal, the page, Snakemake's report and the files' units."""

import json
import re
from html import escape

import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS

from skysieve.report.content import Chapter
from skysieve.report.content import Table as ReportTable
from skysieve.report.page import render_page
from skysieve.storage import read_json
from tests.running import run_snakemake
from tests.workflow.tiny import TINY


def captioned(results):
    return [each for file in results.rglob("captions.json") for each in read_json(file)]


def test_a_run_ends_with_its_findings_and_the_reports_path(base):
    findings = (base.results / "findings.txt").read_text()
    assert base.terminal.endswith(f"{findings}\nReport: {base.results / 'report.html'}\n")
    core = read_json(base.results / "tails/likelihood-ratio/summary.json")["king"]
    rms = read_json(base.results / "photoz/mixture/metrics.json")["rms"]
    for fact in ("SIMULATED", f"{core['core_radius_arcmin']:.2f}", f"{rms:.4f}"):
        assert fact in findings


def test_the_terminal_shows_progress_and_derived_values_but_not_each_jobs_files(base):
    lines = base.terminal.splitlines()
    assert "steps (100%) done" in base.terminal
    assert "skysieve: Field stars are taken beyond" in base.terminal
    assert not [line for line in lines if re.match(r"\s*(input|output|reason): ", line)]
    assert len(lines) < 120


def test_the_page_leads_with_the_answer_and_needs_no_other_file(base):
    page = (base.results / "report.html").read_text(encoding="utf-8")
    the_map = read_json(base.results / "tails/likelihood-ratio/figures/map/captions.json")[0]
    checksum = read_json(base.results / "tails/catalog.json")["files"][0]["checksum"]
    order = ["Simulated data", "core radius is", f'alt="{escape(the_map["title"])}"', "<nav>"]
    order += ["What each cut removed", checksum, ">numpy<", "max_field_stars: 5000"]
    places = [page.index(text) for text in order]
    assert places == sorted(places)
    assert page.count("<img") == len(captioned(base.results)) == len([*base.results.rglob("*.pdf")])
    assert set(re.findall(r'(?:src|href)="(data:|#|[^"]*)', page)) == {"data:", "#"}


def test_users_text_stays_text():
    text = "`<script>` <script>{{ 7 * 7 }}"
    table = ReportTable(text, [text], [[text]], text)
    page = render_page([Chapter(text, [text], [text], [table])], {"name": text}, [])
    assert "<script>" not in page
    assert "{{ 7 * 7 }}" in page


def test_snakemakes_own_report_has_every_figure_with_its_caption(finished, base):
    run_snakemake(finished, TINY, "--report", finished / "snakemake.html")
    page = (finished / "snakemake.html").read_text(encoding="utf-8")
    for each in captioned(base.results):
        assert json.dumps(each["caption"]) in page, each["name"]


def test_tables_have_units_and_the_wcs_puts_the_cluster_where_it_is(base):
    folder = base.results / "tails" / "likelihood-ratio"
    track, members = (Table.read(folder / f"{name}.ecsv") for name in ("track", "members"))
    for column in (*track["distance", "ra", "dec", "width"].itercols(), members["ra"]):
        assert column.unit == units.deg
    assert track["linear_density"].unit == units.deg**-1
    image, header = fits.getdata(folder / "significance.fits", header=True)
    row, column = np.unravel_index(np.nanargmax(image), image.shape)
    peak = WCS(header).pixel_to_world(column, row).icrs
    assert (peak.ra.deg, peak.dec.deg) == pytest.approx((229.022, -0.112), abs=0.08)
