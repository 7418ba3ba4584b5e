// Signing in and out, and the frame around the pages.
import { Problem, count } from "./controls.js";
import { JobsPage } from "./jobs.js";
import { Link, usePlace } from "./place.js";
import { RunPage } from "./run.js";
import { RunsPage } from "./runs.js";
import { post, usePolled } from "./service.js";
import { html, render, useEffect } from "./vendor/preact.js";

const PAGES = { jobs: JobsPage, run: RunPage };

function show(error) {
  const page = localStorage.pass ? html`<${Dashboard} key=${localStorage.pass} />` : html`<${SignIn} error=${error} />`;
  render(page, document.body);
}

function signOut(reason) {
  localStorage.removeItem("pass");
  show(reason);
}

async function signIn(secret) {
  try {
    localStorage.pass = (await post("sign-in", { secret })).pass;
    show();
  } catch (error) {
    show(error);
  }
}

function SignIn({ error }) {
  function submit(event) {
    event.preventDefault();
    signIn(event.target.secret.value.trim());
  }
  return html`<form class="card narrow" onSubmit=${submit}>
    <h2>Sign in</h2>
    <${Problem} error=${error} />
    <p>Open the link that <code>lexiclique dashboard</code> prints, or paste your Lexiclique token.</p>
    <label>Token <input name="secret" type="password" autocomplete="off" required /></label> <button>Sign in</button>
  </form>`;
}

function Dashboard() {
  const place = usePlace();
  const { data: pulse, error } = usePolled("pulse");
  useEffect(() => {
    if (error?.status === 401) signOut(new Error("You are signed out: the token has changed, or the sign-in is too old."));
  }, [error]);
  const Page = PAGES[place.page] ?? RunsPage;
  return html`
    <header>
      <h1>Lexiclique</h1>
      <nav>
        <${Link} to=${{}} aria-current=${Page !== JobsPage}>Runs<//>
        <${Link} to=${{ page: "jobs" }} aria-current=${Page === JobsPage}>Jobs<//>
        <a href="docs">HTTP API</a>
        ${pulse?.failed > 0 && html`<${Link} class="failures" to=${{ page: "jobs", state: "failed" }}>${count(pulse.failed)} failed<//>`}
      </nav>
      <button onClick=${() => signOut()}>Sign out${pulse?.name && ` ${pulse.name}`}</button>
    </header>
    <div id="trouble"><${Problem} error=${error} /></div>
    ${pulse && html`<${Page} place=${place} revision=${pulse.revision} />`}`;
}

// The code is in the fragment, which browsers send to no server. It leaves the address at once.
function arrive() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  history.replaceState(null, "", location.pathname + location.search);
  return code ? signIn(code) : show();
}

addEventListener("hashchange", arrive);
arrive();
