// The lead's screen for inviting people, and for revoking their links.

import { get, post } from "../api.js";
import { choose, dialog } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { badge, field, options, table } from "../parts.js";
import { act, display, tell } from "../shell.js";
import { linkWith } from "../token.js";
import { t, when } from "../words.js";
import { LONGEST_NAME, isOpenToAll, signed } from "./person.js";

const ROLES = ["coder", "lead"];
const THIS_MACHINE = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/;

export class People {
  title = t("people.title");
  list = h("section.card.padded#invited");

  constructor() {
    const attributes = { required: true, pattern: ".*\\S.*", maxlength: LONGEST_NAME };
    this.name = h("input#invitee", { ...attributes, autocomplete: "off" });
    const role = h("select#role", options(ROLES.map((each) => [each, t(`role.${each}`)])));
    const onsubmit = (event) => {
      event.preventDefault();
      act(async () => {
        await this.invite({ name: this.name.value, role: role.value });
        form.reset();
      });
    };
    const form = h(
      "form.fields",
      { onsubmit },
      field(t("people.name"), this.name),
      field(t("people.role"), role),
      h("button.primary#invite", t("people.invite")),
    );
    this.element = h(
      "div.page#people",
      isOpenToAll() && h("p.notice.caution", t("people.open")),
      h("section.card.padded", h("h2", t("people.heading")), h("p.quiet", t("people.how")), form),
      this.list,
    );
  }

  async enter() {
    await this.draw();
    display(this.element);
    this.name.focus();
  }

  async draw() {
    const { people } = await get("project/people");
    const columns = ["name", "role", "invited", "link"].map((name) => t(`people.${name}`));
    const rows = people.map((person) => this.row(person, people));
    fill(this.list, rows.length ? table(columns, rows) : h("p.quiet", t("people.none")));
  }

  row(person, people) {
    const { id, name, role, revoked_by: who, revoked_at: at } = person;
    const button = (selector, words, label, action) =>
      h(selector, { "aria-label": label, onclick: () => act(action) }, words);
    const revoke = button(
      `button.small#revoke-${id}`,
      t("people.revoke"),
      t("people.revokeName", { name }),
      () => this.revoke(person),
    );
    const again = button(
      `button.small#again-${id}`,
      t("people.again"),
      t("people.againName", { name }),
      () => this.invite(person),
    );
    const hasLink = people.some((other) => other.name === name && !other.revoked_at);
    const link = at
      ? [h("span.quiet", t("people.revokedBy", { who, when: when(at) })), !hasLink && again]
      : [badge(t("people.works"), "good"), revoke];
    return h(
      "tr",
      h("th", { scope: "row" }, name),
      h("td", t(`role.${role}`)),
      h("td.quiet", `${person.invited_by}, ${when(person.invited_at)}`),
      h("td", h("span.buttons", link)),
    );
  }

  async invite({ name, role }) {
    const made = await post("project/people", { ...signed(), name, role });
    await Promise.all([showLink(made), this.draw()]);
    tell(t("people.nowInvited", made));
  }

  async revoke({ id, name }) {
    const choices = { yes: t("people.revoke"), no: t("dialog.cancel") };
    const means = h("p", t("people.revokeMeans"));
    if ((await choose(t("people.revokeName", { name }), means, choices)) !== "yes") return;
    await post(`project/people/${id}/revoke`, signed());
    tell(t("people.nowRevoked", { name }));
    await this.draw();
  }
}

function showLink({ name, token }) {
  const onfocus = () => link.select();
  const link = h("input#link", { readonly: true, value: linkWith(token), onfocus });
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(link.value);
    target.textContent = t("people.copied");
  };
  return dialog(t("people.linkOf", { name }), (close) => [
    h("p", t("people.linkMeans")),
    field(t("people.link"), link),
    THIS_MACHINE.test(location.hostname) ? h("p.notice.caution", t("people.onlyHere")) : "",
    h(
      "div.buttons",
      // Browsers have no clipboard for a page over plain HTTP, so the link is also selected.
      navigator.clipboard && h("button#copy", { onclick: copy }, t("people.copy")),
      h("button.primary#done", { onclick: () => close() }, t("people.done")),
    ),
  ]);
}
