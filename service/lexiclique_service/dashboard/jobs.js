// The workers, and the jobs with their progress.
import { Choice, Field, Pager, Problem, Table, count } from "./controls.js";
import { Link } from "./place.js";
import { post, toQuery, usePolled } from "./service.js";
import { html, useRef, useState } from "./vendor/preact.js";

const PAGE_SIZE = 50;
const STATES = ["queued", "running", "done", "failed", "cancelled"];
const MORE_TIME_FACTOR = 4;
const LEAST_MORE_SECONDS = 60;
const WEEK_SECONDS = 604_800; // the longest that a service gives by default

const shortId = (id) => id.slice(0, 8);

export function JobsPage({ place }) {
  const query = toQuery({ state: place.state, run: place.run, offset: place.offset, limit: PAGE_SIZE });
  const { data, error, isStale, refresh } = usePolled(`jobs?${query}`);
  const states = STATES.map((state) => [state, `${state} (${count(data?.counts[state] ?? 0)})`]);
  return html`<main>
    <section class="card">
      <div class="controls">
        <${Choice} label="State" name="state" options=${[["", "all"], ...states]} />
        <${Field} label="Run" name="run" type="search" size="30" placeholder="its whole name" />
      </div>
      <${Problem} error=${error?.status && error} />
      ${data && html`<${JobTable} key=${isStale || query} jobs=${data.jobs} refresh=${refresh} />
        <${Pager} total=${data.total} size=${PAGE_SIZE} />`}
    </section>
    <${Workers} />
  </main>`;
}

// While the pointer is over the table, its rows keep their places and only their contents change.
function useHeldRows(jobs, isHeld) {
  const shown = useRef(jobs);
  const latest = new Map(jobs.map((job) => [job.id, job]));
  if (isHeld && shown.current.length > 0) {
    shown.current = shown.current.map((job) => latest.get(job.id) ?? { ...job, hasLeft: true });
  } else {
    shown.current = jobs;
  }
  return shown.current;
}

function JobTable({ jobs, refresh }) {
  const [isHeld, setHeld] = useState(false);
  const [failure, setFailure] = useState(null);
  const rows = useHeldRows(jobs, isHeld);
  const hasUnshown = jobs.some((job) => !rows.some((row) => row.id === job.id));

  function action(job, label, route) {
    function act(event) {
      const isSecondClick = event.detail > 1;
      if (!isSecondClick) post(`jobs/${job.id}/${route}`).then(() => setFailure(null), setFailure).then(refresh);
    }
    return html`<button key=${label} onClick=${act}>${label}</button>`;
  }
  function row(job) {
    const isActive = !job.ended;
    const isSearching = job.state === "running" && job.progress;
    const longerLimit = Math.min(Math.max(MORE_TIME_FACTOR * job.time_limit, LEAST_MORE_SECONDS), WEEK_SECONDS);
    const canExtend = (isSearching || job.exact === false) && longerLimit > job.time_limit;
    return html`<tr key=${job.id} class="${job.state} ${job.hasLeft ? "left" : ""}">
      <td><code title=${job.id}>${shortId(job.id)}</code> ${job.kind}</td>
      <td class="state">${describeState(job)}</td>
      <td class="text">${job.run && html`<${Link} to=${{ page: "run", run: job.run }}>${job.run}<//> ${job.generation}`}</td>
      <td>${job.started ? `${clock(job.started)} on ${job.worker}` : `submitted ${clock(job.submitted)}`}</td>
      <td class="text">${job.error ?? describeBounds(job)}</td>
      <td class="actions">
        ${isActive && action(job, "Cancel", "cancel")} ${isSearching && action(job, "Stop", "stop")}
        ${canExtend && action(job, "More time", `extend?time_limit=${longerLimit}`)}
      </td>
    </tr>`;
  }
  return html`
    <${Table} id="job-table" headings=${["Job", "State", "Run and generation", "Started", "Bounds or error", ""]}
      onPointerEnter=${() => setHeld(true)} onPointerLeave=${() => setHeld(false)}>${rows.map(row)}<//>
    ${hasUnshown && html`<p class="quiet">Newer jobs appear when the pointer leaves the table.</p>`}
    <${Problem} error=${failure} />`;
}

const clock = (seconds) => new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "short", timeStyle: "medium" });

function describeState(job) {
  if (job.hasLeft) return "moved";
  return job.exact === false ? "unproved" : job.state;
}

function describeBounds({ progress: curve, time_limit: limit }) {
  if (!curve) return "";
  const time = `${count(limit ?? 0)} s in all`;
  if ("size" in curve[0]) return `size ${curve[0].size}–${curve[0].upper_bound}; ${time}`;
  const open = curve.filter((point) => point.k < point.k_upper);
  const gaps = open.slice(0, 2).map((point) => `k ${point.k}–${point.k_upper} at ε ${point.epsilon}`);
  return [`${curve.length - open.length} of ${curve.length} proved`, ...gaps, time].join("; ");
}

function Workers() {
  const { data } = usePolled("workers");
  if (!data) return null;
  function queue([kind, { queued, running, oldest_wait: wait }]) {
    const isServed = data.workers.some((worker) => worker.live && worker.queue === kind);
    const waiting = queued ? `, the oldest for ${count(Math.round(wait))} s` : "";
    return html`<p class=${isServed ? "quiet" : "problem"}>
      ${kind}: ${count(running)} running, ${count(queued)} queued${waiting}${isServed ? "" : ". No worker is running."}
    </p>`;
  }
  function doing({ job, helping }) {
    if (job) return shortId(job);
    return helping ? `helps with ${shortId(helping)}` : "idle";
  }
  const row = (worker) => html`<tr key=${worker.name} class=${worker.live ? "" : "failed"}>
    <td>${worker.name}</td><td>${worker.queue}</td><td>${worker.threads}</td>
    <td class="state">${worker.live ? "live" : `silent for ${count(Math.round(worker.silent))} s`}</td>
    <td>${doing(worker)}</td>
  </tr>`;
  return html`<section class="card">
    <h2>Workers</h2>
    ${Object.entries(data.queues).map(queue)}
    <${Table} id="worker-table" headings=${["Worker", "Queue", "Threads", "State", "Job"]}>${data.workers.map(row)}<//>
  </section>`;
}
