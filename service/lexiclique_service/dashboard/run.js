// One run: all its measures, and the population of any generation whose matrix is kept.
import { Chart } from "./chart.js";
import { Problem, count } from "./controls.js";
import { Link, change } from "./place.js";
import { toQuery, useJson } from "./service.js";
import { html } from "./vendor/preact.js";

export function RunPage({ place, revision }) {
  const [name] = place.run;
  const { data: run, error } = useJson(`listing/run?${toQuery({ run: name })}`, revision);
  if (!run) return html`<${Problem} error=${error} />`;
  const tags = Object.entries(run.tags).map(([key, value]) => `${key}=${value}`);
  const facts = [`${count(run.generations)} generations`, `${count(run.unproved)} unproved`, `${count(run.pending)} pending`];
  if (run.holes) facts.push(`missing: ${run.holes}`);
  const card = (title, view, parameters) => html`<section class="card" key=${title}>
    <h3>${title}</h3>
    <${Chart} view=${view} parameters=${{ run: name, ...parameters }} version=${run.revision} name=${parameters?.measure ?? view} />
  </section>`;
  return html`<main>
    <section class="card">
      <h2>${name}</h2>
      <p class="quiet">${[...facts, ...tags].join(" · ")} · <${Link} to=${{ page: "jobs", run: name }}>its jobs<//></p>
      <${Populations} run=${run} chosen=${place.generation} />
    </section>
    <div class="grid">
      ${run.measures.map(({ measure, label }) => card(label, "measure", { measure }))}
      ${card("Running time of lexicase", "running-time")} ${card("k over ε and generations", "similarity")}
    </div>
  </main>`;
}

function Populations({ run, chosen }) {
  if (!run.kept.length) return html`<p class="quiet">No matrix of this run is kept, so no population can be shown.</p>`;
  const button = (generation) => html`<button key=${generation} aria-label="Generation ${generation}"
    aria-pressed=${String(generation) === chosen} onClick=${() => change({ generation })}>${generation}</button>`;
  return html`
    <h3>The population of a kept generation</h3>
    <p class="generations">${run.kept.map(button)}</p>
    ${chosen && html`<${Chart} id="population" view="population" parameters=${{ run: run.run, generation: chosen }}
      version=${run.revision} name="population-${chosen}" />`}`;
}
