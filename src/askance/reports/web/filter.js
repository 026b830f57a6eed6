// The first images are in the page. The rest are scripts beside it, since a page opened from disk
// may fetch nothing else, and each is loaded only when a search or "Show more" gets that far.
const [list, form, more, status] = ["rows", "filters", "more", "status"].map((id) => document.getElementById(id));
const cards = [...list.children].map((card) => card.outerHTML);
const parts = Number(list.dataset.parts), STEP = 50;
let loaded = 0, loading = null, looked = cards.length, turn = 0;

window.addCards = (some) => cards.push(...some);

function loadPart() {
  return (loading ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), {
      src: `report/rows-${loaded + 1}.js`,
      onload: () => resolve(loaded++),
      onerror: reject,
    });
    document.head.append(script);
  }).finally(() => (loading = null)));
}

function matcher() {
  const terms = form.elements.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
  // Most cards can be ruled out by their source, without parsing it.
  const words = [...terms, ...chosen.map((select) => select.value)].join(" ").match(/[\p{L}\p{N}]+/gu) ?? [];
  const hints = words.map((word) => new RegExp(word, "iu"));
  return (source) => {
    if (!hints.every((hint) => hint.test(source))) return null;
    const card = Object.assign(document.createElement("template"), { innerHTML: source }).content.firstElementChild;
    if (!terms.length && !chosen.length) return card;
    for (const row of card.querySelectorAll("li")) {
      const text = `${card.querySelector("figcaption").textContent} ${row.firstElementChild.textContent}`.toLowerCase();
      const fits = chosen.every((select) => row.dataset[select.name] === select.value);
      if (!fits || !terms.every((term) => text.includes(term))) row.remove();
    }
    for (const group of card.querySelectorAll("details, section")) {
      if (!group.querySelector("li")) group.remove();
      else if (group.matches("details")) group.open = true, group.firstElementChild.textContent = "Rejected";
    }
    return card.querySelector("li") && card;
  };
}

function tell() {
  more.hidden = looked >= Number(list.dataset.images);
  const among = more.hidden ? "" : `, of the first ${looked.toLocaleString("en")}`;
  status.textContent = `${list.children.length.toLocaleString("en")} images shown${among}`;
}

async function show() {
  const mine = ++turn, match = matcher(), wanted = list.children.length + STEP;
  status.textContent = "Searching…";
  while (list.children.length < wanted && (looked < cards.length || loaded < parts)) {
    try {
      if (looked === cards.length) await loadPart();
      else if (looked % 500 === 499) await new Promise((resolve) => setTimeout(resolve));
    } catch {
      return void (status.textContent = "The other rows are in the report folder, which is not beside this page.");
    }
    if (mine !== turn) return;
    const card = match(cards[looked++]);
    if (card) list.append(card);
  }
  tell();
}

form.hidden = false;
form.onsubmit = (event) => event.preventDefault();
form.oninput = () => {
  looked = 0;
  list.replaceChildren();
  show();
};
more.onclick = show;
tell();
