// One of the service's views, as wide as its place, with buttons to save it.
import { Problem } from "./controls.js";
import { call, toQuery, useJson } from "./service.js";
import { html, useEffect, useRef, useState } from "./vendor/preact.js";

const WIDTH_STEP = 20; // pixels; a scroll bar that comes and goes must not redraw the chart
const PRINT_SCALE = 4; // of a saved PNG, so that it is sharp on paper

export function Chart(properties) {
  const frame = useRef();
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => {
      const measured = contentRect.width;
      setWidth((before) => (Math.abs(before - measured) < WIDTH_STEP ? before : Math.floor(measured)));
    });
    observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  return html`<figure ref=${frame}>${width > 0 && html`<${Drawing} width=${width} ...${properties} />`}</figure>`;
}

function Drawing({ id, view, parameters, version, width, name }) {
  const path = `views/${view}?${toQuery({ ...parameters, width })}`;
  const { data, error, isStale } = useJson(path, version);
  const [failure, setFailure] = useState(null);
  const canvas = useRef();
  const drawn = useRef();
  const spec = data?.spec;

  // It is drawn out of sight and then swapped in, so the page never collapses in between.
  useEffect(() => {
    let isWanted = true;
    const sheet = document.createElement("div");
    const drawing = spec ? vegaEmbed(sheet, spec, { ast: true, renderer: "svg", actions: false }) : Promise.resolve();
    drawing.then((result) => {
      if (!isWanted) return result?.finalize();
      drawn.current?.finalize();
      drawn.current = result;
      canvas.current.replaceChildren(sheet);
    }, setFailure);
    return () => (isWanted = false);
  }, [JSON.stringify(spec)]);
  useEffect(() => () => drawn.current?.finalize(), []);

  async function urlOf(form) {
    if (form !== "csv") return drawn.current.view.toImageURL(form, form === "png" ? PRINT_SCALE : 1);
    const reply = await call(`${path}&format=csv`);
    return URL.createObjectURL(await reply.blob());
  }
  async function save(form) {
    const href = await urlOf(form);
    Object.assign(document.createElement("a"), { href, download: `lexiclique-${name}.${form}` }).click();
  }
  const button = (form, label) =>
    html`<button disabled=${!spec || isStale} onClick=${() => save(form).then(() => setFailure(null), setFailure)}>${label}</button>`;

  return html`
    <div id=${id} class="drawing" aria-busy=${isStale}>
      <${Problem} error=${error ?? failure} />
      ${data?.note && html`<p class="quiet">${data.note}</p>`}
      <div ref=${canvas} />
    </div>
    <p class="saving">
      ${button("svg", "Save SVG")} ${button("png", "Save PNG")} ${view !== "population" && button("csv", "Download CSV")}
    </p>`;
}
