// Calls to the service, and data that follows it.
import { useEffect, useRef, useState } from "./vendor/preact.js";

const POLL_MILLISECONDS = 2000;
const POLL_PATIENCE_MILLISECONDS = 6000; // short, so that the page soon shows that the service is away
const PATIENCE_MILLISECONDS = 120_000;

export async function call(path, { patience = PATIENCE_MILLISECONDS, ...options } = {}) {
  const headers = { Authorization: `Bearer ${localStorage.pass}`, "Content-Type": "application/json" };
  const reply = await fetch(path, { headers, signal: AbortSignal.timeout(patience), ...options }).catch(() => {
    throw new Error("The service does not answer, so this page may be out of date.");
  });
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({ detail: reply.statusText }));
  throw Object.assign(new Error(detail), { status: reply.status });
}

export async function post(path, body) {
  const reply = await call(path, { method: "POST", body: JSON.stringify(body) });
  return reply.json();
}

// Parameters that are empty are left out, and a list is repeated.
export function toQuery(parameters) {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values].flat()) {
      if (value || value === 0) query.append(name, value);
    }
  }
  return query.toString();
}

// Gives { data, error, isStale }, and loads again when `path` or `version` changes. The old data
// stays until the new has come, and a new version waits for the load in hand, so that a slow chart
// of a live run still gets drawn.
export function useJson(path, version, patience) {
  const [loaded, setLoaded] = useState({});
  const [retries, setRetries] = useState(0);
  const loading = useRef(null);
  const wanted = JSON.stringify([path, version, retries]);
  useEffect(() => {
    if (loaded.wanted === wanted || loading.current?.path === path) return;
    const request = { path };
    loading.current = request;
    const finish = (outcome) => {
      if (loading.current !== request) return;
      loading.current = null;
      setLoaded((before) => ({ ...before, error: null, path, ...outcome, wanted }));
    };
    call(path, { patience })
      .then((reply) => reply.json())
      .then((data) => finish({ data }))
      .catch((error) => {
        const isFinal = error.status < 500; // false with no status, when the service did not answer
        finish(isFinal ? { error, data: null } : { error, path: loaded.path });
        if (!isFinal) setTimeout(() => setRetries((count) => count + 1), POLL_MILLISECONDS);
      });
  }, [wanted, loaded]);
  return { data: loaded.data, error: loaded.error, isStale: loaded.path !== path };
}

// As useJson, every two seconds while the page is seen. `refresh` loads at once.
export function usePolled(path) {
  const [ticks, setTicks] = useState(0);
  const refresh = () => setTicks((count) => count + 1);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || refresh(), POLL_MILLISECONDS);
    return () => clearInterval(timer);
  }, []);
  return { ...useJson(path, ticks, POLL_PATIENCE_MILLISECONDS), refresh };
}
