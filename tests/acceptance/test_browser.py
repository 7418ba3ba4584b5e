"""The dashboard, the report and saved charts, in a real Chromium."""

from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import lexiclique as lq
from conftest import skip_for_missing
from support import cli, hard_errors, population, random_errors
from support.servers import MissingProgramError, Service, find_program

HOSTILE = '</script><img src=x onerror="document.title=1">'
expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    try:
        chromium = find_program("chromium", "chromium")
    except MissingProgramError as missing:
        skip_for_missing(missing)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        faults, places = [], set()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: places.add(request.url))
        yield page
        assert faults == []
        assert all(
            place.startswith(("http://127.0.0.1", "file:", "data:", "blob:")) for place in places
        )
        assert page.locator("img[src=x]").count() == 0


def test_dashboard(page):
    with Service() as service, service.client() as client:
        page.goto(service.url)
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        page.goto(next(line for line in service.log.splitlines() if "#code=" in line).split()[-1])
        expect(page.get_by_text("No runs yet")).to_be_visible()
        assert page.url == f"{service.url}/"

        for name, arm in (("plain", "a"), ("other", "a"), (HOSTILE, HOSTILE)):
            with client.run(name, {"arm": arm}) as run:
                for generation in range(3):
                    run.record(random_errors(generation), generation)
        expect(page.locator("#run-table tr")).to_have_count(4)
        expect(page.locator("#run-table")).to_contain_text(HOSTILE)
        expect(page.locator("#chart")).to_contain_text("Median and quartiles of up to 2 runs")

        page.get_by_label("Filter runs").fill("arm=a")
        page.keyboard.press("Enter")
        expect(page.locator("#run-table tr")).to_have_count(3)
        page.get_by_label("Compare plain").check()
        page.locator("[name=view]").select_option("similarity")
        page.goto(page.url)  # the link alone brings the view back
        expect(page.locator("#chart")).to_contain_text("ε-Cluster Similarity k")
        assert service.token not in page.url

        client.run("plain").analyze(hard_errors(), 3, time_limit=0)
        expect(page.locator("#chart")).to_contain_text("not yet proved")
        with page.expect_download() as download:
            page.get_by_text("Download CSV").click()
        assert pd.read_csv(download.value.path())["k"].tolist() == [
            row["k"] for row in client.curves("plain")
        ]

        job = client.analyze(hard_errors(), time_limit=3600)
        page.get_by_role("button", name="Jobs").click()
        expect(page.locator("#job-table")).to_contain_text("of 12 proved")
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#job-table")).to_contain_text("cancelled")
        assert job.status() == "cancelled"

        page.get_by_role("link", name="HTTP API").click()
        expect(page.get_by_text("/selections").first).to_be_visible()


def test_report(page):
    with lq.open_run(HOSTILE, {HOSTILE.replace("=", ""): "{{ 7 * 7 }}"}) as run:
        run.analyze(random_errors(0), 0)
        run.analyze(hard_errors(), 1, time_limit=0)
    cli("report", "-o", "report.html")
    page.goto(Path("report.html").absolute().as_uri())
    expect(page.locator("svg.marks")).to_have_count(7)
    expect(page.locator("table")).to_contain_text(HOSTILE)
    expect(page.locator("table")).to_contain_text("{{ 7 * 7 }}")
    expect(page.locator("#chart6")).to_contain_text("not yet proved")
    assert page.title() == "Population diversity"


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_charts_are_saved_for_papers(suffix, start):
    lq.charts.population(population("rswn-lexicase-g10")).save(f"figure.{suffix}")
    assert Path(f"figure.{suffix}").read_bytes().startswith(start)
