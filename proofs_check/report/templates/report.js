// The page reads in full without this; it adds the filters and the highlighting.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.getElementById("filters");
const search = form.querySelector("[type=search]");
const cards = all(".card").map((element) => ({
  element,
  tags: element.dataset.tags.split(" "),
  words: all("h4, .id", element).map((part) => part.textContent).join(" ").toLowerCase(),
}));
const unions = { wrong: ["refuted", "undefined"], undecided: ["vacuous", "unchecked"] };

function show(choice, words = search.value) {
  const tags = unions[choice] ?? (choice ? [choice] : []);
  const wanted = words.trim().toLowerCase();
  form.dataset.choice = choice;
  if (search.value !== words) search.value = words;
  for (const button of all("button", form)) {
    button.setAttribute("aria-pressed", tags.length ? tags.includes(button.value) : !button.value);
  }
  for (const card of cards) {
    const tagged = !tags.length || tags.some((tag) => card.tags.includes(tag));
    card.element.hidden = !(tagged && card.words.includes(wanted));
  }
  for (const group of all("[data-group]")) group.hidden = !group.querySelector(".card:not([hidden])");
  const count = cards.filter((card) => !card.element.hidden).length;
  form.querySelector("output").value = count < cards.length ? `Showing ${count} of ${cards.length} claims.` : "";
}

// A link must reach its target even if that is filtered out or folded away.
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (target?.closest("[hidden]")) show("", "");
  target?.closest("details")?.setAttribute("open", "");
  return target;
}

function refilter(choice) {
  const list = document.getElementById("claims");
  const scrolledPast = list.getBoundingClientRect().top < 0;
  show(choice);
  if (scrolledPast) list.scrollIntoView();
}

form.hidden = false;
show("");
form.addEventListener("submit", (event) => event.preventDefault());
search.addEventListener("input", () => refilter(form.dataset.choice));
for (const button of all("button", form)) button.addEventListener("click", () => refilter(button.value));
form.querySelector("[type=checkbox]").addEventListener("change", (event) => {
  for (const fold of all("#claims details:not(.uses), .fold")) fold.open = event.target.checked;
});
addEventListener("hashchange", () => reveal(location.hash)?.scrollIntoView());
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link?.dataset.show) show(link.dataset.show, "");
  else if (link) reveal(link.getAttribute("href"));
});

// Each definition is written once in the file, and copied to a claim when a reader asks.
for (const fold of all(".uses")) {
  fold.addEventListener("toggle", () => {
    for (const link of all('a[href^="#definition-"]', fold)) {
      const copy = document.getElementById(link.hash.slice(1)).cloneNode(true);
      copy.removeAttribute("id");
      link.replaceWith(copy);
    }
  });
}

function trace(graph, start) {
  const edges = all("path", graph);
  const lit = new Set();
  for (const [from, to] of start ? [["cited", "citing"], ["citing", "cited"]] : []) {
    const reached = new Set([start]);
    for (const key of reached) {
      lit.add(key);
      for (const edge of edges.filter((edge) => edge.dataset[from] === key)) {
        lit.add(edge);
        reached.add(edge.dataset[to]);
      }
    }
  }
  for (const part of all("path, .node", graph)) {
    part.classList.toggle("faded", lit.size > 0 && !lit.has(part.dataset.node ?? part));
  }
}

for (const graph of all(".graph")) {
  for (const kind of ["mouseover", "focusin"]) {
    graph.parentNode.addEventListener(kind, (event) => trace(graph, event.target.closest(".node")?.dataset.node));
  }
  for (const kind of ["mouseleave", "focusout"]) graph.parentNode.addEventListener(kind, () => trace(graph));
}
