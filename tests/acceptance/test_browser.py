"""The dashboard, the report and saved charts, in a real Chromium."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import lexiclique as lq
from support import cli, eventually, hard_errors, population, random_errors
from support.firefox import Firefox
from support.servers import Service

HOSTILE = '</script><img src=x onerror="document.title=1">'
expect.set_options(timeout=30_000)


@pytest.fixture
def page(program):
    chromium = program("chromium")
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


@pytest.fixture
def served(database_url):
    with Service(database_url=database_url) as service, service.client() as client:
        yield service, client


def record(client, name, tags, generations=3):
    with client.run(name, tags) as run:
        for generation in range(generations):
            run.select(random_errors(generation), generation=generation)
            run.log(generation, size=generation + 1)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).first.press("Enter")
    return started.value


def test_signing_in_and_out_and_the_first_run(page, monkeypatch):
    with Service() as service:
        page.goto(service.url)
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        page.goto(next(line for line in service.log.splitlines() if "#code=" in line).split()[-1])
        expect(page.get_by_text("No runs yet")).to_be_visible()
        assert page.url == f"{service.url}/"
        monkeypatch.setenv("LEXICLIQUE_TOKEN", service.token)
        subprocess.run([sys.executable, "-c", page.locator("#snippet").inner_text()], check=True)
        expect(page.locator("#run-table")).to_contain_text("my-run")

        service.process.suspend()
        try:
            expect(page.locator("#trouble")).to_contain_text("does not answer")
        finally:
            service.process.resume()
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Token").fill(service.client().add_token("student"))
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Sign out student")).to_be_visible()
        service.client().revoke_token("student")
        expect(page.get_by_role("alert")).to_contain_text("the token has changed")


def test_runs_and_charts(page, served):
    service, client = served
    for name, arm in (("Plain pop=100", "a"), ("other pop=1000", "a"), ("third", "b")):
        record(client, name, {"arm": arm})
    record(client, HOSTILE + "x" * 400, {"arm": HOSTILE})
    page.goto(client.dashboard_link())
    rows, chart = page.locator("#run-table tbody tr"), page.locator("#chart")
    expect(rows).to_have_count(4)
    expect(page.locator("#run-table")).to_contain_text(HOSTILE)
    expect(chart).to_contain_text("Median and quartiles of up to 2 runs")
    for width in (390, 1366):
        page.set_viewport_size({"width": width, "height": 800})
        eventually(
            lambda width=width: (
                0.8 * width < (chart.locator("svg").bounding_box() or {"width": 0})["width"] < width
            )
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    for text, count in (("arm=a arm=b", 3), ("pop=100", 1), ("POP plain", 1), ("arm=a", 2)):
        page.get_by_label("Filter runs").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("#run-count")).to_have_text(f"{count} of 4 runs")
    page.get_by_label("Compare Plain").check()
    page.locator("[name=view]").select_option("similarity")
    page.goto(page.url)  # the link alone brings the view back
    expect(chart).to_contain_text("ε-Cluster Similarity k")
    assert service.token not in page.url

    run = client.run("Plain pop=100")
    run.analyze(hard_errors(), 3, time_limit=0)
    expect(chart).to_contain_text("not yet proved")
    run.analyze(random_errors(9), 3, replace=True).result(60)  # the list of runs looks the same
    expect(chart).not_to_contain_text("not yet proved")
    plotted = pd.read_csv(download(page, "Download CSV").path())
    assert plotted["k"].tolist() == [row["k"] for row in client.curves(run.name)]
    picture = download(page, "Save PNG")
    assert picture.suggested_filename == "lexiclique-similarity.png"
    assert Image.open(picture.path()).width > 4000
    assert Path(download(page, "Save SVG").path()).read_text().startswith("<svg")

    client.delete(run.name)
    expect(page.locator("#ticks")).to_contain_text("not listed, so not drawn")
    page.get_by_role("link", name="other pop=1000").click()
    for heading in ("size", "Distinct parents", "Running time of lexicase"):
        expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
    page.get_by_role("button", name="Generation 1").click()
    clusters = client.history("other pop=1000")[1]["clusters"]
    expect(page.locator("#population")).to_contain_text(f"each of the {clusters} clusters")
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Filter runs")).to_have_value("arm=a")


def test_jobs(page, served):
    _, client = served
    for _ in range(55):
        client.select([[1]])
    search = client.run("long").analyze(hard_errors(), 0, time_limit=3600)
    bystander, victim = (client.analyze(hard_errors(), time_limit=3600) for _ in range(2))
    page.goto(client.dashboard_link())
    page.get_by_role("link", name="Jobs").click()

    def row_of(job):
        return page.locator("#job-table tr", has_text=job.id[:8])

    expect(page.locator("#worker-table")).to_contain_text(search.id[:8])
    place = row_of(victim).bounding_box()
    row_of(victim).get_by_role("button", name="Cancel").dblclick(delay=150)
    expect(row_of(victim)).to_contain_text("cancelled")
    assert row_of(victim).bounding_box()["y"] == place["y"]
    assert (victim.status(), bystander.status()) == ("cancelled", "queued")
    bystander.cancel()

    row_of(search).get_by_role("button", name="Stop").click()
    expect(row_of(search)).to_contain_text("unproved")
    point = next(point for point in search.result(60).similarity if not point.exact)
    expect(row_of(search)).to_contain_text(f"k {point.k}–{point.k_upper} at ε {point.epsilon}")
    row_of(search).get_by_role("button", name="More time").click()
    eventually(lambda: client.jobs("running")["total"])

    page.get_by_role("button", name="Next").click()
    expect(page.locator("#job-table tbody tr")).to_have_count(9)
    page.get_by_label("State").select_option("cancelled")
    expect(page.locator("#job-table tbody tr")).to_have_count(2)
    page.get_by_role("searchbox", name="Run").fill("long")
    expect(page.locator("#job-table tbody tr")).to_have_count(0)


def test_the_api_page_downloads_parquet_whole(page):
    with Service() as service, service.client() as client:
        record(client, "run", None)
        page.goto(f"{service.url}/docs")
        page.get_by_role("button", name="Authorize").click()
        page.get_by_label("auth-bearer-value").fill(service.token)
        page.get_by_label("Apply credentials").click()
        page.get_by_role("button", name="Close").click()
        page.get_by_text("/history", exact=True).click()
        page.get_by_role("button", name="Try it out").click()
        page.locator("tr[data-param-name=format] select").select_option("parquet")
        page.get_by_role("button", name="Execute").click()
        with page.expect_download() as started:
            page.get_by_role("link", name="Download file").click()
        assert pl.read_parquet(started.value.path())["size"].to_list() == [1, 2, 3]


def test_the_main_path_in_firefox(program, embedded):
    with embedded.client() as client:
        record(client, "in Firefox", None)
        link = client.dashboard_link()
    with Firefox(program("firefox-esr")) as firefox:
        firefox.open(link)
        firefox.click("a[href*='Firefox']")
        firefox.click("[aria-label='Generation 2']")
        eventually(lambda: "clusters" in firefox.text("#population"))
        firefox.click("nav a[href*='jobs']")
        eventually(lambda: "live" in firefox.text("#worker-table"))


def test_report(page):
    with lq.open_run(HOSTILE, {HOSTILE.replace("=", ""): "{{ 7 * 7 }}"}) as run:
        run.analyze(random_errors(0), 0)
        run.analyze(hard_errors(), 1, time_limit=0)
    cli("report", "-o", "report.html")
    page.goto(Path("report.html").absolute().as_uri())
    expect(page.locator("h2").first).to_have_text("Outcomes")
    expect(page.locator("svg.marks")).to_have_count(7)
    expect(page.locator("#runs")).to_contain_text(HOSTILE)
    expect(page.locator("#runs")).to_contain_text("{{ 7 * 7 }}")
    expect(page.locator("#chart7")).to_contain_text("not yet proved")
    assert page.title() == "Population diversity"
    assert download(page, "Save SVG").suggested_filename == "Clusters.svg"


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_charts_are_saved_for_papers(suffix, start):
    lq.charts.population(population("rswn-lexicase-g10")).save(f"figure.{suffix}")
    assert Path(f"figure.{suffix}").read_bytes().startswith(start)
