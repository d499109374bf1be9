
"use strict";
// Searches, filters and sorts what is already on the page. It writes no markup.
const RISKS = ["CRITICAL", "HIGH", "MEDIUM", "LOW", ""];
const GRADES = ["none", "F", "D", "C", "B", "A"];
const byId = (id) => document.getElementById(id);
const words = (element) => element.textContent.toLowerCase();

const servers = [...document.querySelectorAll(".server")].map((element, place) => {
  const tools = [...element.querySelectorAll(".tool")].map((tool) => ({
    element: tool,
    text: words(tool),
    risk: tool.dataset.risk,
    host: JSON.parse(tool.dataset.host),
    program: JSON.parse(tool.dataset.program),
  }));
  const { name, grade, coverage, flaws } = element.dataset;
  const first = (key) => tools.flatMap((tool) => tool[key]).sort()[0] ?? "";
  const ranks = {
    place,
    name,
    risk: Math.min(RISKS.length, ...tools.map((tool) => RISKS.indexOf(tool.risk))),
    grade: GRADES.indexOf(grade),
    coverage: Number(coverage),
    flaws: -Number(flaws),
    host: first("host"),
    program: first("program"),
  };
  return { element, name, grade, tools, ranks, text: words(element) };
});

function filter() {
  const [name, risk, grade, host, program] = ["server", "risk", "grade", "host", "program"].map((id) => byId(id).value);
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const hasTerms = (text) => terms.every((term) => text.includes(term));
  const fits = (tool) =>
    (!risk || tool.risk === risk) && (!host || tool.host.includes(host)) && (!program || tool.program.includes(program));
  const shown = servers.filter((server) => {
    const fitting = server.tools.filter(fits);
    // A search that finds the server but none of its tools hides no tool.
    const named = hasTerms(server.name.toLowerCase()) ? [] : fitting.filter((tool) => hasTerms(tool.text));
    const visible = new Set(named.length > 0 ? named : fitting);
    for (const tool of server.tools) tool.element.hidden = !visible.has(tool);
    const matches =
      (!name || server.name === name) &&
      (!grade || server.grade === grade) &&
      (!(risk || host || program) || fitting.length > 0) &&
      hasTerms(server.text);
    server.element.hidden = !matches;
    return matches;
  });
  if (shown.length === 1) shown[0].element.open = true;
  byId("count").textContent = `Servers shown: ${shown.length} of ${servers.length}`;
}

function sort() {
  const key = byId("order").value;
  // A server with no host or program comes last.
  const compare = (one, other) =>
    typeof one === "number" ? one - other : !one - !other || one.localeCompare(other, "en", { numeric: true });
  const sorted = [...servers].sort((one, other) => compare(one.ranks[key], other.ranks[key]));
  byId("servers").append(...sorted.map((server) => server.element));
}

byId("controls").addEventListener("input", (event) => (event.target.id === "order" ? sort() : filter()));
byId("controls").hidden = false;
filter();
