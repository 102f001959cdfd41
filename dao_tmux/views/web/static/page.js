// Keeps the page as the server has it. All HTML comes from the server's templates.
import { layTiles, showOutput, showScreen } from "./terminals.js";

const parts = /** @type {HTMLElement} */ (document.getElementById("parts"));
const connection = /** @type {HTMLElement} */ (document.getElementById("connection"));
const address = new URL(location.href);
/** @type {EventSource | undefined} */
let source;
let retry = 0;
let seatsPage = 0;
// What the reader has folded by hand. Anything else opens when it has news, such as a finding.
const folded = new Set();

// The cookie has the token by now, so it need not be in a bookmark or on a shared screen.
address.searchParams.delete("token");
history.replaceState(null, "", address);

/**
 * @param {string} text
 * @param {boolean} lost
 */
function say(text, lost) {
  connection.textContent = text;
  connection.classList.toggle("lost", lost);
}

function connect() {
  source?.close();
  clearTimeout(retry);
  // A browser allows six connections to a host, so a hidden tab gives its own up.
  if (document.hidden || !parts.dataset.events) return;
  const query = new URLSearchParams(address.search);
  query.set("page", String(seatsPage));
  source = new EventSource(`${parts.dataset.events}?${query}`);
  listen(source);
}

/** @param {number} page */
function turnTo(page) {
  seatsPage = page;
  connect();
}

/** @param {EventSource} events */
function listen(events) {
  /** @type {(name: string, act: (news: any) => void) => void} */
  const on = (name, act) => events.addEventListener(name, (event) => act(JSON.parse(event.data)));
  events.onopen = () => say("Following", false);
  events.onerror = () => {
    if (events.readyState !== EventSource.CLOSED) return say("Reconnecting to dao view", true);
    say("Disconnected: open the URL that dao view printed", true);
    // A restarted server has a new token, which this tab gets once any tab opens the new URL.
    retry = setTimeout(connect, 2000);
  };
  on("parts", showParts);
  on("tiles", (news) => layTiles(news, turnTo));
  on("output", showOutput);
  on("screen", showScreen);
  on("problem", (message) => {
    events.close();
    say(message, true);
  });
}

/** @param {{ order: string[], changed: Record<string, string> }} news */
function showParts({ order, changed }) {
  const focused = document.activeElement?.id;
  for (const part of [...parts.children]) if (!order.includes(part.id)) part.remove();
  order.forEach((id, index) => {
    const old = document.getElementById(id);
    if (!(id in changed) || old?.querySelector("#tiles")) return;
    const template = Object.assign(document.createElement("template"), { innerHTML: changed[id] });
    const part = /** @type {Element} */ (template.content.firstElementChild);
    if (old) replace(old, part);
    else parts.insertBefore(part, parts.children[index] ?? null);
  });
  const heading = document.querySelector("#head h1");
  if (heading) document.title = `${heading.textContent} · dao`;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/**
 * What the reader has opened, loaded or scrolled stays as it was.
 * @param {Element} old
 * @param {Element} part
 */
function replace(old, part) {
  /** @type {<Same extends Element>(element: Same) => Same | null} */
  const twin = (element) => part.querySelector(`#${CSS.escape(element.id)}`);
  const scrolled = [...old.querySelectorAll(".scroll[id], [open] > .files > div > [tabindex]")].map(
    (element) => ({
      element: (element.id && twin(element)) || element,
      top: element.scrollTop,
      left: element.scrollLeft,
    }),
  );
  for (const details of old.querySelectorAll("details")) {
    const fresh = details.id ? twin(details) : null;
    if (fresh?.dataset.load && fresh.dataset.state === details.dataset.state)
      fresh.replaceWith(details);
    else if (fresh) fresh.open = details.open || (fresh.open && !folded.has(details.id));
  }
  old.replaceWith(part);
  for (const { element, top, left } of scrolled) element.scrollTo(left, top);
}

/** @param {Event} event */
async function load(event) {
  const details = /** @type {HTMLDetailsElement} */ (event.target);
  if (!details.open || !details.dataset.load || details.dataset.loaded) return;
  const files = /** @type {Element} */ (details.querySelector(".files"));
  files.textContent = "Loading…";
  const response = await fetch(details.dataset.load).catch(() => null);
  if (response?.ok) {
    files.innerHTML = await response.text();
    details.dataset.loaded = "yes";
  } else {
    files.textContent = "It could not be loaded. Is dao view still running?";
  }
}

document.addEventListener("click", ({ target }) => {
  const details = /** @type {Element} */ (target).closest("summary")?.closest("details");
  if (details?.open) folded.add(details.id);
});
document.addEventListener("toggle", load, true);
document.addEventListener("visibilitychange", connect);
connect();
