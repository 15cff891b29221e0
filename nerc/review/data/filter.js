for (const list of document.querySelectorAll(".examples")) {
  const rows = [...list.querySelectorAll(".example")];
  const buttons = [...list.querySelectorAll("button[data-kind]")];
  const [type, search, more] = ["select", "input", ".more"].map((part) => list.querySelector(part));
  const first = Number(list.parentElement.dataset.first || 6);
  let kind = "";
  let limit = first;

  const update = (newLimit) => {
    limit = newLimit;
    const words = search.value.toLowerCase();
    let matching = 0;
    for (const row of rows) {
      const matches =
        (!kind || row.dataset.kind === kind) &&
        (!type.value || JSON.parse(row.dataset.labels).includes(type.value)) &&
        row.querySelector(".nerc-text").textContent.toLowerCase().includes(words);
      row.hidden = !matches || ++matching > limit;
    }
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.kind === kind);
    list.querySelector(".shown").textContent = `showing ${Math.min(limit, matching)} of ${matching} examples`;
    more.hidden = matching <= limit;
  };

  for (const button of buttons) {
    button.onclick = () => {
      kind = button.dataset.kind;
      update(first);
    };
  }
  type.onchange = search.oninput = () => update(first);
  more.onclick = () => update(limit + 50);
  update(first);
}
