// What the plugin does in the browser. FiftyOne loads this as it is: there is nothing to build.
(() => {
  const { Operator, OperatorConfig, registerOperator } = window.__foo__;

  // Reloading the dataset leaves an open sample as it was, so the buttons send it here.
  class ShowSample extends Operator {
    get config() {
      return new OperatorConfig({ name: "show_sample", label: "Show a sample", unlisted: true });
    }
    useHooks() {
      return { refresh: window.__fos__.useRefreshSample() };
    }
    async execute({ hooks, params }) {
      hooks.refresh(JSON.parse(params.sample));
    }
  }
  registerOperator(ShowSample, "@motorpool/review");

  // Our buttons go first, or a selection pushes them into a menu. People can still drag them.
  if (!localStorage.getItem("grid-actions-row")) {
    const ours = ["set_make_model", "accept_suggestion", "mark_right", "swap_sides"];
    ours.push("complete_points", "exclude", "not_duplicates");
    const order = ["toggle-sidebar", ...ours.map((name) => `@motorpool/review/${name}`), "selected"];
    order.push("browse-operations", "tag", "colors", "patches", "similarity", "save-filters");
    const places = [...order, "options"].map((id, place) => [id, place]);
    localStorage.setItem("grid-actions-row", JSON.stringify(Object.fromEntries(places)));
  }

  // The Annotate tab saves every three seconds, and forgets the rest when it is closed.
  // So whatever would close it, or change the sample under it, waits until it has saved.
  const PATIENCE_MS = 10_000;
  const unsaved = () =>
    document.querySelector(
      '[data-cy="annotation-save-state"][data-settled="false"], body[data-unsaved-points]',
    );
  const leaves = ({ type, key, target }) =>
    type === "keydown"
      ? key === "Escape" && !target.closest("input, textarea")
      : target.closest('[data-cy="explore"]') ||
        (target.closest('[data-cy="modal"]') && !target.closest('[data-cy="modal-content"]'));
  let waiting = false;

  async function hold(event) {
    if (!event.isTrusted || !unsaved() || !leaves(event)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (waiting) return;
    waiting = true;
    document.body.style.cursor = "progress";
    const deadline = Date.now() + PATIENCE_MS;
    while (unsaved() && Date.now() < deadline) await new Promise((go) => setTimeout(go, 50));
    document.body.style.cursor = "";
    waiting = false;
    if (!unsaved() || confirm("Your last change is not saved. Go on without it?")) {
      event.target.dispatchEvent(new event.constructor(event.type, event));
    }
  }
  for (const type of ["click", "keydown"]) window.addEventListener(type, hold, true);
  window.addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
})();
