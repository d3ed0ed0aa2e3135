// The code list as a tree. A branch is fetched when it is opened, a page at a time.

import { get } from "../api.js";
import { h } from "../dom.js";
import { badge, named } from "../parts.js";
import { act } from "../shell.js";
import { t } from "../words.js";
import { List } from "./list.js";

export class Tree extends List {
  constructor({ isTicked, onPick }) {
    super(h("ul.list#tree", { role: "tree", tabindex: 0, "aria-label": t("tree.name") }));
    Object.assign(this, { isTicked, onPick });
  }

  /** Start afresh, opened down to `label` as far as the first page of each branch leads. */
  async reveal(label) {
    const root = { level: 0, loaded: [] };
    const [{ codes }] = await Promise.all([
      label === undefined ? { codes: [] } : get("codes", { label }),
      load(root),
    ]);
    this.root = root;
    let node = root;
    for (const step of codes.flatMap((code) => [...code.path, code])) {
      const child = node.loaded.find((each) => each.label === step.label);
      if (!child) break;
      node = child;
      if (node.label !== label) await load(node);
    }
    this.draw(node);
  }

  draw(pointed) {
    const items = visible(this.root);
    this.show(items, (node) => this.row(node), items.indexOf(pointed));
  }

  row(node) {
    const row = node.left ? this.moreRow(node) : this.codeRow(node);
    row.setAttribute("role", "treeitem");
    row.ariaLevel = node.level;
    row.style.setProperty("--level", node.level - 1);
    return row;
  }

  moreRow(node) {
    const onclick = () => act(() => this.pick(node));
    return h("li.more", { onclick }, h("span.twist"), t("tree.more", { n: node.left }));
  }

  codeRow(node) {
    const onclick = ({ target }) => {
      if (!node.children || target.matches(".choose")) this.onPick(node);
      else act(() => (node.isOpen ? this.close(node) : this.open(node)));
    };
    const place = {
      "aria-posinset": node.position,
      "aria-setsize": node.parent.total,
      "aria-expanded": node.children > 0 && String(Boolean(node.isOpen)),
    };
    return h(
      "li",
      { ...place, onclick },
      h("span.twist"),
      named(node),
      this.isTicked(node.label) && badge(t("codes.ticked"), "good"),
      node.children > 0 && h("span.choose", { "aria-hidden": "true" }, t("tree.choose")),
    );
  }

  async open(node = this.pointed) {
    if (!node?.children) return;
    if (node.isOpen) return this.move(1);
    if (!node.loaded.length) await load(node);
    node.isOpen = true;
    this.draw(node);
  }

  close(node = this.pointed) {
    if (!node || !(node.isOpen || node.level > 1)) return;
    const pointed = node.isOpen ? node : node.parent;
    node.isOpen = false;
    this.draw(pointed);
  }

  async pick(node = this.pointed) {
    if (!node?.left) return node && this.onPick(node);
    const first = node.parent.loaded.length;
    await load(node.parent);
    this.draw(node.parent.loaded[first]);
  }
}

/** Open a branch, with its next page of children. */
async function load(parent) {
  const { codes, total } = await get("codes", {
    parent: parent.label,
    offset: parent.loaded.length,
  });
  for (const code of codes) {
    const position = parent.loaded.length + 1;
    parent.loaded.push({ ...code, parent, position, level: parent.level + 1, loaded: [] });
  }
  Object.assign(parent, { total, isOpen: true });
}

function visible(parent) {
  const left = parent.total - parent.loaded.length;
  return [
    ...parent.loaded.flatMap((node) => [node, ...(node.isOpen ? visible(node) : [])]),
    ...(left > 0 ? [{ parent, left, level: parent.level + 1 }] : []),
  ];
}
