// The list of runs, and the chart of those that are ticked, or else of all that the filter passes.
import { $, call, element, fillTable, getJson, remember, showProblem, state } from "./page.js";

const FIELDS = ["run", "generations", "first_generation", "last_generation", "unproved", "tolerance", "pending", "missing", "holes", "kept_bytes"];
const PAGE = 50;
const controls = $("#controls").elements;
let runs = [];
let listed = PAGE;
let drawn = ""; // what the chart was last asked for, so that it is redrawn only after a change
let chart;

// Returns whether there is any run.
export async function refreshRuns() {
  const latest = await getJson(`runs?${new URLSearchParams(filterParameters())}`);
  if (JSON.stringify(latest) !== JSON.stringify(runs) || !drawn) {
    runs = latest;
    listRuns();
  }
  await draw();
  return runs.length > 0 || state.has("filter");
}

// The filter's words make one pattern of names, and each `key=value` a tag.
function filterParameters() {
  const terms = (state.get("filter") ?? "").match(/("[^"]*"|[^\s"])+/g) ?? [];
  const bare = terms.map((term) => term.replaceAll('"', ""));
  const isTag = (term) => /^[^=]+=./.test(term);
  const words = bare.filter((term) => !isTag(term));
  const pattern = words.length ? [["run", `*${words.join("*").replaceAll("[", "[[]")}*`]] : [];
  return [...pattern, ...bare.filter(isTag).map((tag) => ["tag", tag])];
}

function listRuns() {
  const tags = Object.keys(runs[0] ?? {}).filter((key) => !FIELDS.includes(key));
  const rows = runs.slice(0, listed).map((run) => [
    element("input", {
      type: "checkbox",
      ariaLabel: `Compare ${run.run}`,
      checked: state.has("run", run.run),
      onchange: ({ target }) => {
        const others = state.getAll("run").filter((name) => name !== run.run);
        choose("run", target.checked ? [...others, run.run] : others);
      },
    }),
    ...[run.run, run.generations, run.last_generation, run.unproved],
    Array.isArray(run.tolerance) ? "per case" : run.tolerance,
    ...tags.map((tag) => run[tag]),
  ]);
  fillTable($("#run-table"), ["", "Run", "Generations", "Latest", "Unproved", "Tolerance", ...tags], rows);
  $("#run-count").textContent =
    `Runs: ${runs.length.toLocaleString("en")}. The chart shows the ticked ones, or else all of these.`;
  $("#more").hidden = runs.length <= listed;
  const groupings = new Set(["run", ...tags, state.get("by") ?? "run"]);
  controls.by.replaceChildren(new Option("automatic", ""), ...[...groupings].map((tag) => new Option(tag, tag)));
  controls.by.value = state.get("by") ?? "";
}

function viewPath() {
  const view = controls.view.value;
  const applies = {
    measure: view === "measure",
    epsilon: view === "measure" && ["k", "bound"].includes(controls.measure.value),
    by: view !== "similarity",
    generations: true,
  };
  const query = new URLSearchParams(
    state.has("run") ? state.getAll("run").map((name) => ["run", name]) : filterParameters(),
  );
  for (const [name, wanted] of Object.entries(applies)) {
    controls[name].parentElement.hidden = !wanted;
    if (wanted && state.has(name)) query.set(name, state.get(name));
  }
  return `views/${view}?${query}`;
}

async function draw() {
  $("#untick").disabled = !state.has("run");
  const path = viewPath();
  const request = path + JSON.stringify(runs.filter(({ run }) => !state.has("run") || state.has("run", run)));
  if (request === drawn) return;
  drawn = request;
  $("#chart").ariaBusy = true;
  const { spec, note, transient } = await getJson(path).catch((error) => ({
    note: error.message,
    transient: !error.isFinal,
  }));
  if (request !== drawn) return;
  if (transient) drawn = "";
  $("#note").textContent = note;
  $("#download").disabled = !spec;
  chart?.finalize();
  const actions = { export: true, source: false, compiled: false, editor: false };
  if (spec) chart = await vegaEmbed("#chart", spec, { ast: true, renderer: "svg", actions });
  else $("#chart").replaceChildren();
  $("#chart").ariaBusy = false;
}

function choose(name, value) {
  remember(name, value);
  (name === "filter" ? refreshRuns() : draw()).then(() => showProblem(null), showProblem);
}

for (const form of [$("#controls"), $("#filter")]) {
  for (const field of form.elements) if (state.has(field.name)) field.value = state.get(field.name);
  form.onchange = ({ target }) => choose(target.name, target.value.trim());
  form.onsubmit = (event) => event.preventDefault();
}
controls.view.value ||= "measure";

let typing;
$("#filter").oninput = ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => choose("filter", target.value.trim()), 400);
};

$("#untick").onclick = () => {
  choose("run", []);
  listRuns();
};
$("#more").onclick = () => {
  listed += 4 * PAGE;
  listRuns();
};
$("#download").onclick = async () => {
  try {
    const href = URL.createObjectURL(await (await call(`${viewPath()}&format=csv`)).blob());
    element("a", { href, download: `lexiclique-${controls.view.value}.csv` }).click();
  } catch (error) {
    showProblem(error);
  }
};
