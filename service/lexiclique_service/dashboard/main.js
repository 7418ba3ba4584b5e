// Signing in, switching pages, and following the service as it changes.
import { refreshJobs } from "./jobs.js";
import { $, SignedOut, call, remember, showProblem, state } from "./page.js";
import { refreshRuns } from "./runs.js";

const REFRESH_MILLISECONDS = 2000;

function show(section) {
  for (const id of ["sign-in", "empty", "runs", "jobs"]) $(`#${id}`).hidden = id !== section;
}

async function refresh() {
  const page = state.get("page") === "jobs" ? "jobs" : "runs";
  for (const tab of document.querySelectorAll("[data-page]")) tab.ariaCurrent = tab.dataset.page === page;
  if (!localStorage.pass) return show("sign-in");
  try {
    if (page === "jobs") await refreshJobs();
    show(page === "runs" && !(await refreshRuns()) ? "empty" : page);
    showProblem(null);
  } catch (error) {
    if (error instanceof SignedOut) localStorage.removeItem("pass");
    else showProblem(error);
    show(localStorage.pass ? page : "sign-in");
  }
}

async function signIn(secret) {
  try {
    const reply = await call("sign-in", { method: "POST", body: JSON.stringify({ secret }) });
    localStorage.pass = (await reply.json()).pass;
  } catch (error) {
    showProblem(error);
  }
  await refresh();
}

// The code is in the fragment, which browsers send to no server. It leaves the address at once.
async function arrive() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  remember("page", state.get("page"));
  await (code ? signIn(code) : refresh());
}

for (const tab of document.querySelectorAll("[data-page]")) {
  tab.onclick = () => {
    remember("page", tab.dataset.page === "jobs" && "jobs");
    refresh();
  };
}
for (const place of document.querySelectorAll(".origin")) place.textContent = location.origin;
$("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn(event.target.secret.value.trim());
  event.target.reset();
};
window.onhashchange = arrive;

await arrive();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
  if (!document.hidden) await refresh();
}
