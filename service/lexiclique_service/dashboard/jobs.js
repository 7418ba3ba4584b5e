// The queues, and the jobs with their progress.
import { $, call, element, fillTable, getJson, showProblem } from "./page.js";

export async function refreshJobs() {
  const { queues, jobs, total } = await getJson("jobs?limit=100");
  const depths = Object.entries(queues).map(([kind, n]) => `${kind}: ${n.queued} queued, ${n.running} running`);
  $("#queues").textContent = [...depths, `showing ${jobs.length} of ${total} jobs`].join(" · ");
  const rows = jobs.map((job) => [
    element("code", {}, job.id),
    ...[job.kind, job.state, job.run, job.generation, new Date(1000 * job.submitted).toLocaleString()],
    job.error ?? describe(job.progress),
    job.ended ? "" : element("button", { onclick: () => cancel(job) }, "Cancel"),
  ]);
  fillTable($("#job-table"), ["Job", "Kind", "State", "Run", "Generation", "Submitted", "Progress", ""], rows);
}

function describe(curve) {
  if (!curve) return "";
  const open = curve.filter((point) => point.k < point.k_upper);
  const gaps = open.slice(0, 2).map((point) => `k ${point.k}–${point.k_upper} at ε ${point.epsilon}`);
  return [`${curve.length - open.length} of ${curve.length} proved`, ...gaps].join("; ");
}

function cancel(job) {
  call(`jobs/${job.id}/cancel`, { method: "POST" }).then(refreshJobs).catch(showProblem);
}
