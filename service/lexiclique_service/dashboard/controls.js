// Form controls that read and change one parameter of the view.
import { change, here } from "./place.js";
import { html, useEffect, useRef } from "./vendor/preact.js";

const TYPING_MILLISECONDS = 350;

export const count = (number) => number.toLocaleString("en");

// `options` holds [value, label] pairs. The first is the default.
export function Choice({ label, name, options }) {
  const [[usual]] = options;
  const value = here()[name] ?? usual;
  const shown = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  return html`<label>${label}
    <select name=${name} value=${value} onChange=${({ target }) => change({ [name]: target.value, offset: null })}>
      ${shown.map(([known, text]) => html`<option key=${known} value=${known}>${text}</option>`)}
    </select>
  </label>`;
}

// The text is overwritten only when the URL changes for another reason than typing here.
// Edits in a row replace each other in the browser's history, so that one Back undoes them all.
export function Field({ label, name, ...attributes }) {
  const value = String(here()[name] ?? "");
  const input = useRef();
  const typing = useRef({});
  useEffect(() => {
    if (value !== typing.current.sent) {
      input.current.value = value;
      typing.current = {};
    }
  }, [value]);
  useEffect(() => () => clearTimeout(typing.current.timer), []);

  function send() {
    const text = input.current.value.trim();
    if (text === String(here()[name] ?? "")) return;
    const replace = typing.current.sentAt === location.search;
    change({ [name]: text, offset: null }, { replace });
    typing.current = { sent: text, sentAt: location.search };
  }
  function wait() {
    clearTimeout(typing.current.timer);
    typing.current.timer = setTimeout(send, TYPING_MILLISECONDS);
  }
  return html`<label>${label}
    <input ref=${input} name=${name} onInput=${wait} onChange=${send} ...${attributes} />
  </label>`;
}

export function Pager({ total, size }) {
  const offset = Number(here().offset ?? 0);
  if (total <= size && !offset) return null;
  return html`<p class="pager">
    <button disabled=${!offset} onClick=${() => change({ offset: Math.max(0, offset - size) || null })}>Previous</button>
    <span>${count(Math.min(offset + 1, total))}–${count(Math.min(offset + size, total))} of ${count(total)}</span>
    <button disabled=${offset + size >= total} onClick=${() => change({ offset: offset + size })}>Next</button>
  </p>`;
}

export function Table({ id, headings, children, ...attributes }) {
  return html`<div class="scroll" ...${attributes}>
    <table id=${id}>
      <thead><tr>${headings.map((heading) => html`<th>${heading}</th>`)}</tr></thead>
      <tbody>${children}</tbody>
    </table>
  </div>`;
}

export const Problem = ({ error }) => error && html`<p class="problem" role="alert">${error.message}</p>`;
