// The list of runs, and a chart of those among them that are ticked, or else of them all.
import { Chart } from "./chart.js";
import { Choice, Field, Pager, Problem, Table, count } from "./controls.js";
import { Link, change, here } from "./place.js";
import { toQuery, useJson } from "./service.js";
import { html } from "./vendor/preact.js";

const PAGE_SIZE = 50;
const VIEWS = [
  ["measure", "Over generations"],
  ["outcomes", "Runs solved"],
  ["running-time", "Running time"],
  ["similarity", "k over ε and generations"],
];

export function RunsPage({ place, revision }) {
  const choice = { filter: place.filter, run: place.run };
  const { data: listing, error } = useJson(`listing?${toQuery({ ...choice, offset: place.offset, limit: PAGE_SIZE })}`, revision);
  if (!listing) return html`<${Problem} error=${error} />`;
  if (!listing.stored) return html`<${Welcome} />`;
  return html`<main>
    <section class="card">
      <div class="controls">
        <${Field} label="Filter runs" name="filter" type="search" size="44" placeholder="words of a name, or tag=value" />
        <span class="quiet" id="run-count">${count(listing.total)} of ${count(listing.stored)} runs</span>
      </div>
      <${Comparison} place=${place} listing=${listing} choice=${choice} />
    </section>
    <section class="card">
      <${RunTable} listing=${listing} ticked=${place.run} />
      <${Pager} total=${listing.total} size=${PAGE_SIZE} />
      <${Ticks} ticked=${place.run} drawn=${listing.ticked} />
    </section>
  </main>`;
}

function Comparison({ place, listing, choice }) {
  const view = place.view ?? "measure";
  const measure = place.measure ?? "clusters";
  const tags = listing.tags.map((tag) => [tag, tag]);
  const measures = listing.measures.map((row) => [row.measure, row.label]);
  measures.sort(([a], [b]) => (b === "clusters") - (a === "clusters")); // the default goes first
  const isMeasure = view === "measure";
  const controls = [
    isMeasure && [Choice, { name: "measure", label: "Measure", options: measures }],
    isMeasure && ["k", "bound"].includes(measure) && [Field, { name: "epsilon", label: "At ε", size: 5, placeholder: "best" }],
    view !== "similarity" && [Choice, { name: "by", label: "Group by", options: [["", "automatic"], ["run", "run"], ...tags] }],
    view !== "similarity" && [Choice, { name: "facet", label: "Panels", options: [["", "automatic"], ...tags] }],
    isMeasure && [Choice, { name: "ended", label: "Ended runs", options: [["", "automatic"], ["drop", "drop"], ["carry", "carry on"]] }],
    view === "outcomes" && [Field, { name: "solved", label: "Solved at", size: 5, placeholder: "0" }],
    [Field, { name: "generations", label: "Generations", size: 9, placeholder: "0-100:5" }],
  ].filter(Boolean);
  const settings = Object.fromEntries(controls.map(([, { name }]) => [name, place[name]]));
  return html`
    <div class="controls">
      <${Choice} label="Chart" name="view" options=${VIEWS} />
      ${controls.map(([Control, properties]) => html`<${Control} key=${properties.name} ...${properties} />`)}
    </div>
    <${Chart} id="chart" view=${view} parameters=${{ ...choice, ...settings }} version=${listing.revision} name=${isMeasure ? measure : view} />`;
}

function tick(name, isTicked) {
  const others = here().run.filter((other) => other !== name);
  change({ run: isTicked ? [...others, name] : others });
}

function RunTable({ listing, ticked }) {
  const headings = ["", "Run", "Generations", "Latest", "Unproved", "Pending", "Holes", ...listing.tags];
  const row = (run) => html`<tr key=${run.run}>
    <td><input type="checkbox" aria-label="Compare ${run.run}" checked=${ticked.includes(run.run)}
      onChange=${({ target }) => tick(run.run, target.checked)} /></td>
    <td class="name"><${Link} to=${{ page: "run", run: run.run }}>${run.run}<//></td>
    ${[run.generations, run.last_generation, run.unproved, run.pending, run.holes].map((value) => html`<td>${value}</td>`)}
    ${listing.tags.map((tag) => html`<td class="text">${run.tags[tag]}</td>`)}
  </tr>`;
  return html`<${Table} id="run-table" headings=${headings}>${listing.runs.map(row)}<//>`;
}

// Every tick is shown, as its run may be on another page, filtered out or deleted.
function Ticks({ ticked, drawn }) {
  if (!ticked.length) return html`<p class="quiet">Tick runs to draw only those.</p>`;
  const chip = (name) => html`<button key=${name} class="chip" title="Untick" onClick=${() => tick(name, false)}>
    ${name}${drawn.includes(name) ? "" : " (not listed, so not drawn)"} ×
  </button>`;
  return html`<p id="ticks">Ticked: ${ticked.map(chip)} <button onClick=${() => change({ run: [] })}>Untick all</button></p>`;
}

function Welcome() {
  const snippet = `import numpy as np
import lexiclique as lq

with lq.Client("${location.origin}") as client, client.run("my-run") as run:
    for generation in range(10):
        errors = np.random.randint(0, 2, (100, 20))  # individuals × cases
        run.record(errors, generation)`;
  return html`<section class="card narrow">
    <h2>No runs yet</h2>
    <p>Analyze a folder of logs:</p>
    <pre>lexiclique analyze results/ --server ${location.origin}</pre>
    <p>Or record a run as it evolves:</p>
    <pre id="snippet">${snippet}</pre>
    <p>On another machine, set <code>LEXICLIQUE_TOKEN</code> first. This page follows along by itself.</p>
  </section>`;
}
