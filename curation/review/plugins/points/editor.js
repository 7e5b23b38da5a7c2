// The Points tab of an open sample. FiftyOne loads this as it is: there is nothing to build.
// A point is [x, y, state], with x and y as fractions of the picture, or null where there is none.
(() => {
  const { createElement: h, useEffect, useReducer, useRef, useState } = window.React;
  const { __fos__: fos, __fop__: fop, __fou__: fou } = window;
  const [RED, GREEN, ORANGE, BLUE] = ["#ff4040", "#2effc0", "#ff9d2e", "#4b9bff"];
  const HELP =
    "Click to place the marked point, or right-click to skip it. On a point: drag moves it, " +
    "right-click removes it, Shift-click makes it hidden, and a click accepts an orange one. " +
    "The wheel zooms, and Ctrl-Z undoes.";

  // Changes are drawn at once and sent in order. They stay here until the server has them.
  const unsent = [];
  const listeners = new Set();
  let [sending, failure] = [false, null];

  async function send() {
    if (sending) return;
    sending = true;
    while (unsent.length) {
      document.body.dataset.unsavedPoints = "";
      const { dataset, id, refresh } = unsent[0];
      const others = unsent.findIndex((each) => each.id !== id);
      const batch = unsent.slice(0, others < 0 ? undefined : others);
      const points = Object.fromEntries(batch.map(({ name, point }) => [name, point]));
      try {
        const reply = await fou.getFetchFunction()("POST", "/operators/execute", {
          operator_uri: "@motorpool/review/place_points",
          dataset_name: dataset,
          params: { sample: id, points },
        });
        refresh(JSON.parse(reply.result.sample));
        unsent.splice(0, batch.length);
        failure = null;
      } catch {
        failure = "Not saved yet: motorpool does not answer. Trying again.";
      }
      listeners.forEach((redraw) => redraw());
      if (failure) await new Promise((go) => setTimeout(go, 2000));
    }
    delete document.body.dataset.unsavedPoints;
    sending = false;
  }

  const schemaOf = (dataset) => JSON.parse(dataset?.info?.motorpool ?? "{}").keypoint_schema;
  const clamp = (value) => Math.min(1, Math.max(0, value));

  function byName(field) {
    const dots = (field?.polylines ?? []).filter((dot) => dot.points?.[0]?.length);
    return Object.fromEntries(dots.map((d) => [d.label, [...d.points[0].at(-1), d.state]]));
  }

  function skeleton(schema, place, style) {
    const edges = schema.lines.flatMap((line) => line.slice(1).map((b, i) => [line[i], b]));
    const drawn = edges.map((edge) => edge.map(place)).filter(([a, b]) => a && b);
    const d = drawn.map(([a, b]) => `M${a}L${b}`).join("");
    return h("path", { d, fill: "none", vectorEffect: "non-scaling-stroke", ...style });
  }

  /** The vehicle with a margin, as x, y, width and height in pixels. */
  function framing(sample) {
    const { width, height } = sample.metadata;
    const [x, y, w, t] = sample.box?.detections?.[0]?.bounding_box ?? [0, 0, 1, 1];
    return [(x - 0.1 * w) * width, (y - 0.1 * t) * height, 1.2 * w * width, 1.2 * t * height];
  }

  function Picture({ sample, url, schema, points, target, change, place }) {
    const { width, height } = sample.metadata;
    const svg = useRef();
    const [frame, setFrame] = useState(() => framing(sample));
    const [held, setHeld] = useState(null);
    const [hovered, setHovered] = useState(null);
    const [size, setSize] = useState([800, 600]);
    useEffect(() => {
      const watch = new ResizeObserver(([{ contentRect: r }]) => setSize([r.width, r.height]));
      watch.observe(svg.current.parentElement);
      return () => watch.disconnect();
    }, []);
    const unit = Math.max(frame[2] / (size[0] || 1), frame[3] / (size[1] || 1));

    const under = ({ clientX, clientY }) => {
      const at = new DOMPoint(clientX, clientY).matrixTransform(svg.current.getScreenCTM().inverse());
      return [at.x / width, at.y / height];
    };
    const pixels = (point) => point && [point[0] * width, point[1] * height];
    const proposed = byName(sample.proposal);
    const shown = held?.to ? { ...points, [held.name]: held.to } : points;

    function dot(name) {
      const point = shown[name] ?? proposed[name];
      if (!point) return null;
      const [cx, cy] = pixels(point);
      const colour = shown[name] ? RED : ORANGE;
      const circle = h("circle", {
        ...{ cx, cy, r: 5 * unit, "data-point": name, style: { cursor: "grab" } },
        ...{ fill: point[2] === "hidden" ? "#0008" : colour, stroke: "#fff", strokeWidth: unit },
        onPointerEnter: () => setHovered(name),
        onPointerLeave: () => setHovered(null),
        onPointerDown: (event) => {
          event.stopPropagation();
          if (event.button === 2 && points[name]) change(name, null);
          if (event.button !== 0) return;
          svg.current.setPointerCapture(event.pointerId);
          setHeld({ name, point, from: [event.clientX, event.clientY] });
        },
      });
      const text = { x: cx, y: cy - 10 * unit, fontSize: 14 * unit, textAnchor: "middle" };
      const ink = { fill: "#fff", stroke: "#000", strokeWidth: 3 * unit, paintOrder: "stroke" };
      const label = hovered === name && h("text", { ...text, ...ink, pointerEvents: "none" }, name);
      return h("g", { key: name }, circle, label);
    }

    const handlers = {
      onContextMenu: (event) => event.preventDefault(),
      onPointerDown: (event) => {
        const at = under(event);
        if (target && event.button === 0 && at.every((v) => v === clamp(v))) place(at);
        if (target && event.button === 2) place(null);
      },
      onPointerMove: (event) => {
        if (!held) return;
        const far = Math.hypot(event.clientX - held.from[0], event.clientY - held.from[1]) > 2;
        if (far || held.to) setHeld({ ...held, to: [...under(event).map(clamp), held.point[2]] });
      },
      onPointerUp: (event) => {
        if (!held) return;
        const { name, point, to } = held;
        const other = point[2] === "hidden" ? "visible" : "hidden";
        if (to || !points[name]) change(name, to ?? point);
        else if (event.shiftKey) change(name, [point[0], point[1], other]);
        setHeld(null);
      },
      onWheel: (event) => {
        const [x, y] = pixels(under(event));
        const k = Math.exp(Math.sign(event.deltaY) / 5);
        setFrame(([a, b, w, t]) => [x + (a - x) * k, y + (b - y) * k, w * k, t * k]);
      },
    };
    const box = sample.box?.detections?.[0]?.bounding_box;
    const [[x, y], [w, t]] = [pixels(box ?? [0, 0]), pixels(box?.slice(2) ?? [0, 0])];
    const style = { position: "absolute", width: "100%", height: "100%", touchAction: "none" };
    return h(
      "svg",
      { ref: svg, viewBox: frame.join(" "), style, cursor: target && "crosshair", ...handlers },
      h("image", { href: url, width, height, preserveAspectRatio: "none", "data-cy": "picture" }),
      h("rect", { x, y, width: w, height: t, fill: "none", stroke: BLUE, strokeWidth: unit }),
      skeleton(schema, (name) => pixels(shown[name]), { stroke: GREEN, "data-cy": "skeleton" }),
      schema.points.map(dot),
    );
  }

  function List({ schema, points, missing, target, choose }) {
    const place = (name) => schema.layout[schema.points.indexOf(name)];
    const [cx, cy] = place(target) ?? [];
    const diagram = h(
      "svg",
      { viewBox: "0 0 100 100", height: 110, style: { flex: "none" } },
      skeleton(schema, place, { stroke: "#888" }),
      schema.layout.map(([x, y], key) => h("circle", { key, cx: x, cy: y, r: 1.5, fill: "#888" })),
      cx !== undefined && h("circle", { cx, cy, r: 4, fill: RED }),
    );
    const row = (name) => {
      const state = points[name] ? (points[name][2] ?? "visible") : missing(name) ? "to do" : "none";
      const style = { display: "flex", justifyContent: "space-between", padding: "1px 6px" };
      Object.assign(style, { cursor: "pointer", opacity: state === "none" ? 0.6 : 1 });
      if (name === target) Object.assign(style, { background: RED, color: "#fff" });
      const props = { key: name, style, "data-choose": name, onClick: () => choose(name) };
      return h("div", props, h("span", null, name), h("i", null, state));
    };
    const style = { display: "flex", flexDirection: "column", width: 240, overflowY: "auto" };
    return h("div", { style }, schema.layout.length > 0 && diagram, schema.points.map(row));
  }

  function Editor({ dataset, sample, url }) {
    const [schema, id, refresh] = [schemaOf(dataset), sample._id, fos.useRefreshSample()];
    const [, redraw] = useReducer((n) => n + 1, 0);
    const points = byName(sample.points);
    for (const each of unsent) if (each.id === id) points[each.name] = each.point;
    const missing = (name) => !sample.complete && !points[name] && sample.missing?.includes(name);
    const after = (name) => schema.points.slice(schema.points.indexOf(name) + 1).find(missing);
    // What a click places: the point chosen in the list, else the next one that is missing.
    const [{ chosen, past }, setTurn] = useState({});
    const target = chosen ?? after(past);
    const history = useRef([]);

    function save(name, point) {
      unsent.push({ dataset: dataset.name, id, name, point, refresh });
      redraw();
      send();
    }
    function change(name, point) {
      history.current.push([name, points[name] ?? null]);
      save(name, point);
    }
    function place(at) {
      if (at) change(target, [...at, "visible"]);
      setTurn({ past: target });
    }
    useEffect(() => {
      function press({ key, ctrlKey, metaKey, target: focused }) {
        if (focused.closest("input, textarea")) return;
        if (key === "z" && (ctrlKey || metaKey) && history.current.length) {
          const [name, point] = history.current.pop();
          save(name, point);
          setTurn(point ? { past } : { chosen: name });
        }
      }
      listeners.add(redraw);
      window.addEventListener("keydown", press, true);
      return () => {
        listeners.delete(redraw);
        window.removeEventListener("keydown", press, true);
      };
    });

    const common = { schema, points, target };
    const picture = h(Picture, { ...common, sample, url, change, place });
    const words = [failure, sample.note, HELP].filter(Boolean);
    const whole = { display: "flex", flexDirection: "column", height: "100%", userSelect: "none" };
    return h(
      "div",
      // The margins leave room for FiftyOne's arrows.
      { style: { ...whole, padding: "8px 72px", boxSizing: "border-box", fontSize: 14 } },
      h(
        "div",
        { style: { display: "flex", flex: 1, minHeight: 0, gap: 8 } },
        h("div", { style: { flex: 1, position: "relative" } }, picture),
        h(List, { ...common, missing, choose: (name) => setTurn({ chosen: name }) }),
      ),
      words.map((key) => h("div", { key, style: key === HELP ? {} : { color: ORANGE } }, key)),
    );
  }

  function Panel() {
    const dataset = window.recoil.useRecoilValue(fos.dataset);
    const { sample } = window.recoil.useRecoilValue(fos.modalSample);
    return h(Editor, { key: sample._id, dataset, sample, url: fos.getSampleSrc(sample.filepath) });
  }

  fop.registerComponent({
    name: "points",
    label: "Points",
    component: Panel,
    type: fop.PluginComponentType.Panel,
    activator: ({ dataset }) => Boolean(schemaOf(dataset)),
    panelOptions: { surfaces: "modal" },
  });
  // FiftyOne remembers a sample's tabs for all datasets at once, which would hide this one.
  localStorage.removeItem("fo-sample-modal-plugins");
})();
