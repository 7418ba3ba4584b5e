// What the two pages share: calls to the service, the view's state, and tables.

export const $ = (selector) => document.querySelector(selector);

// The view lives in the URL's query, so its link can be shared. The pass never does.
export const state = new URLSearchParams(location.search);

export function remember(name, values) {
  state.delete(name);
  for (const value of [values].flat()) if (value) state.append(name, value);
  history.replaceState(null, "", state.size ? `?${state}` : location.pathname);
}

export class SignedOut extends Error {}

export async function call(path, options = {}) {
  const headers = { Authorization: `Bearer ${localStorage.pass}`, "Content-Type": "application/json" };
  const reply = await fetch(path, { headers, ...options }).catch(() => {
    throw new Error("The service does not answer.");
  });
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({ detail: reply.statusText }));
  if (reply.status === 401) throw new SignedOut(detail);
  throw Object.assign(new Error(detail), { isFinal: reply.status < 500 });
}

export const getJson = async (path) => (await call(path)).json();

export function showProblem(error) {
  $("#problem").hidden = !error;
  $("#problem").textContent = error?.message ?? "";
}

// Children that are strings become text, never markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function fillTable(table, headings, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell ?? "")));
  table.replaceChildren(row("th", headings), ...rows.map((cells) => row("td", cells)));
}
