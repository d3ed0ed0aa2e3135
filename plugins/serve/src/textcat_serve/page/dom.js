// Data reaches the page only as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

const isAbsent = (value) => value === null || value === undefined || value === false;
const present = (children) => children.flat(Infinity).filter((child) => !isAbsent(child));

/** `h("p.quiet#note", { lang: "pt", onclick }, "text", node)`; the attributes may be left out. */
export function h(selector, ...children) {
  const [name, id] = selector.split("#");
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  if (id) made.id = id;
  if (classes.length) made.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) made.addEventListener(key.slice(2), value);
    else if (!isAbsent(value)) made.setAttribute(key, value === true ? "" : value);
  }
  made.append(...present(children));
  return made;
}

/** New children; the focus passes to the one with the id of the one that had it. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...present(children));
  if (focused) $(focused)?.focus({ preventScroll: true });
}

/** Whether `state` differs from what `parent` was last drawn from. */
export function isStale(parent, state) {
  const before = parent.drawnFrom;
  parent.drawnFrom = JSON.stringify(state);
  return parent.drawnFrom !== before;
}

/** Wraps a look-up, so that one that a later call has overtaken gives `undefined`. */
export function latest(lookUp) {
  let calls = 0;
  return async (...values) => {
    const own = ++calls;
    try {
      const found = await lookUp(...values);
      return own === calls ? found : undefined;
    } catch (error) {
      if (own === calls) throw error;
    }
  };
}
