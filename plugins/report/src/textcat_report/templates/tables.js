// Sorts and searches the table of labels. The page reads without it.
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

for (const table of document.querySelectorAll("table.sortable")) {
  const [body, heads] = [table.tBodies[0], [...table.tHead.rows[0].cells]];
  const search = table.parentNode.previousElementSibling;
  const status = Object.assign(document.createElement("p"), { role: "status" });
  table.parentNode.after(status);
  search.hidden = false;
  search.oninput = () => {
    const words = plain(search.value).split(/\s+/);
    for (const row of body.rows) {
      const name = plain(row.dataset.name);
      row.hidden = !words.every((word) => name.includes(word));
    }
    const found = [...body.rows].some((row) => !row.hidden);
    status.textContent = found ? "" : `Nothing listed here matches “${search.value.trim()}”.`;
  };
  heads.slice(0, -1).forEach((head, column) => {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    const value = (row) => parseFloat(row.cells[column].textContent.replaceAll(",", ""));
    const isBlank = (row) => column > 0 && Number.isNaN(value(row));
    const compare = (a, b) =>
      column ? value(a) - value(b) : a.dataset.name.localeCompare(b.dataset.name);
    button.onclick = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const order = (a, b) => isBlank(a) - isBlank(b) || sign * compare(a, b);
      body.append(...[...body.rows].sort(order));
    };
  });
}
