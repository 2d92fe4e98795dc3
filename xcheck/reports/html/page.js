// Filters what is already on the page. It writes no markup.
"use strict";
(() => {
  const controls = document.querySelector(".controls");
  if (!controls) return;
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const textOf = (element) => element.textContent.toLowerCase();
  const search = document.getElementById("search");
  const boxes = all("input[type=checkbox]", controls);
  const MOST_OPENED = 10;
  const TYPING_MS = 150;
  let model = null;

  // Read at the first use, so that a large page loads without it.
  function read() {
    const part = document.getElementById("findings");
    const bodies = part.querySelector(".group") ? all(".group > div", part) : [part];
    const units = bodies.map((body) => {
      const card = body.closest(".group");
      const rows = all(".finding", body).map((element) => ({
        element,
        text: `${textOf(element.closest(".place").firstChild)} ${textOf(element)} ${element.dataset.property ?? ""}`,
        kinds: [element.dataset.severity, element.dataset.state],
        count: Number(element.dataset.count ?? 1),
      }));
      const text = card ? all("summary > .badge, summary > strong, .about, .gaps", card).map(textOf).join(" ") : "";
      return { id: `#${body.id}`, card, text, rows, holders: all(".place, .standing", body), nodes: [] };
    });
    const byId = new Map(units.map((unit) => [unit.id, unit]));
    for (const element of all(".map a")) {
      byId.get(element.getAttribute("href")).nodes.push({ element, name: element.title.toLowerCase() });
    }
    const folds = new Map(all(".page, .group, .standing", part).map((fold) => [fold, fold.open]));
    return { units, folds, pages: all(".page", part) };
  }

  function show(element, wanted) {
    if (element.hidden === wanted) element.hidden = !wanted;
  }

  // Each word must be in the finding, its device, its group or one of the group's nodes.
  function filter(unit, words, off) {
    const inNodes = words.filter((word) => unit.nodes.some((node) => node.name.includes(word)));
    const rest = words.filter((word) => !inNodes.includes(word) && !unit.text.includes(word));
    let found = 0;
    for (const row of unit.rows) {
      const fits = !row.kinds.some((kind) => off.has(kind)) && rest.every((word) => row.text.includes(word));
      show(row.element, fits);
      if (fits) found += row.count;
    }
    for (const holder of unit.holders) show(holder, holder.querySelector(".finding:not([hidden])") !== null);
    const visible = found > 0 || (rest.length === 0 && off.size === 0);
    if (unit.card) show(unit.card, visible);
    for (const { element, name } of unit.nodes) {
      element.classList.toggle("faded", !visible || !inNodes.every((word) => name.includes(word)));
    }
    return { unit, found, visible };
  }

  function unfold(matches, filtering) {
    for (const [fold, wasOpen] of model.folds) if (fold.open !== wasOpen) fold.open = wasOpen;
    for (const { unit } of filtering ? matches.slice(0, MOST_OPENED) : []) {
      for (const fold of [unit.card, unit.card?.closest(".page"), ...unit.holders]) {
        if (model.folds.has(fold)) fold.open = true;
      }
    }
  }

  function update() {
    model ??= read();
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const off = new Set(boxes.filter((box) => !box.checked).map((box) => box.value));
    const filtering = words.length > 0 || off.size > 0;
    const matches = model.units.map((unit) => filter(unit, words, off)).filter((match) => match.visible);
    for (const page of model.pages) show(page, page.querySelector(".group:not([hidden])") !== null);
    unfold(matches, filtering);

    const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
    const findings = counted(matches.reduce((sum, match) => sum + match.found, 0), "finding");
    const summary = model.units[0].card ? `${counted(matches.length, "group")}, ${findings}` : findings;
    document.getElementById("shown").textContent = !filtering ? "" : matches.length ? summary : "Nothing matches";
  }

  // On a large page, keys come faster than it can be filtered.
  const isLarge = document.querySelector(".page, .dense") !== null;
  let timer;
  controls.addEventListener("input", () => {
    clearTimeout(timer);
    if (isLarge) timer = setTimeout(update, TYPING_MS);
    else update();
  });
  controls.hidden = false;
})();
