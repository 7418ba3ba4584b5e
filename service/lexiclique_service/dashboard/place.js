// The view lives in the URL's query, so that Back works and its link can be shared. The pass never does.
import { toQuery } from "./service.js";
import { html, useEffect, useState } from "./vendor/preact.js";

// `run` is a list; all else is text.
export function here() {
  const query = new URLSearchParams(location.search);
  return { ...Object.fromEntries(query), run: query.getAll("run") };
}

export function goTo(place, { replace = false } = {}) {
  const query = toQuery(place);
  history[replace ? "replaceState" : "pushState"](null, "", query ? `?${query}` : location.pathname);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const change = (changes, options) => goTo({ ...here(), ...changes }, options);

export function usePlace() {
  const [place, setPlace] = useState(here);
  useEffect(() => {
    const follow = () => setPlace(here());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  return place;
}

export function Link({ to, children, ...attributes }) {
  function follow(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goTo(to);
    scrollTo(0, 0);
  }
  return html`<a href="?${toQuery(to)}" onClick=${follow} ...${attributes}>${children}</a>`;
}
