// Keeps the page as the server has it. All HTML comes from the server's templates.
import { layTiles, showOutput, showScreen } from "./terminals.js";

const parts = document.getElementById("parts");
const connection = document.getElementById("connection");
const address = new URL(location);
let source;
let retry;
let seatsPage = 0;
// What the reader has folded by hand. Anything else opens when it has news, such as a finding.
const folded = new Set();

// The cookie has the token by now, so it need not be in a bookmark or on a shared screen.
address.searchParams.delete("token");
history.replaceState(null, "", address);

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
  query.set("page", seatsPage);
  source = new EventSource(`${parts.dataset.events}?${query}`);
  const on = (name, act) => source.addEventListener(name, (event) => act(JSON.parse(event.data)));
  source.onopen = () => say("Following", false);
  source.onerror = () => {
    const refused = source.readyState === EventSource.CLOSED;
    say(refused ? "Disconnected: open the URL that dao view printed" : "Reconnecting to dao view", true);
    // A restarted server has a new token, which this tab gets once any tab opens the new URL.
    if (refused) retry = setTimeout(connect, 2000);
  };
  on("parts", showParts);
  on("tiles", (news) => layTiles(news, (page) => ((seatsPage = page), connect())));
  on("output", showOutput);
  on("screen", showScreen);
  on("problem", (message) => (source.close(), say(message, true)));
}

function showParts({ order, changed }) {
  const focused = document.activeElement.id;
  for (const part of [...parts.children]) if (!order.includes(part.id)) part.remove();
  order.forEach((id, index) => {
    const old = document.getElementById(id);
    if (!(id in changed) || old?.querySelector("#tiles")) return;
    const part = Object.assign(document.createElement("template"), { innerHTML: changed[id] })
      .content.firstElementChild;
    if (old) replace(old, part);
    else parts.insertBefore(part, parts.children[index] ?? null);
  });
  const heading = document.querySelector("#head h1");
  if (heading) document.title = `${heading.textContent} · dao`;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// What the reader has opened, loaded or scrolled stays as it was.
function replace(old, part) {
  const twin = (element) => part.querySelector(`#${CSS.escape(element.id)}`);
  const scrolled = [...old.querySelectorAll(".scroll[id], [open] > .files > div > [tabindex]")].map(
    (element) => [(element.id && twin(element)) || element, element.scrollTop, element.scrollLeft],
  );
  for (const details of old.querySelectorAll("details[id]")) {
    const fresh = twin(details);
    if (fresh?.dataset.load && fresh.dataset.state === details.dataset.state) fresh.replaceWith(details);
    else if (fresh) fresh.open = details.open || (fresh.open && !folded.has(details.id));
  }
  old.replaceWith(part);
  for (const [element, top, left] of scrolled) element.scrollTo(left, top);
}

async function load({ target: details }) {
  if (!details.open || !details.dataset.load || details.dataset.loaded) return;
  const files = details.querySelector(".files");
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
  const details = target.closest("summary")?.parentElement;
  if (details?.open) folded.add(details.id);
});
document.addEventListener("toggle", load, true);
document.addEventListener("visibilitychange", connect);
connect();
