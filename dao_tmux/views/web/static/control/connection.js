// All that the page says to the server, and hears from it.
/** @import { Done, Layout, Problem, Room } from "./types.js" */

const RETRY_MS = 1000;
/** A browser refuses to let a request of over 64 KiB outlive its page. */
const MAX_KEEPALIVE_BYTES = 60_000;
const UNREACHABLE = "The server did not answer. Is dao view --control still running?";
const key = takeKey();

/** @type {((room: Room) => void)[]} */
const roomListeners = [];
/** @type {Room | undefined} */
let latest;

/** The key leaves the address, so that no bookmark or shared screen has it. */
function takeKey() {
  const address = new URL(location.href);
  const given = address.searchParams.get("token");
  if (given) sessionStorage.setItem("dao-key", given);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  return sessionStorage.getItem("dao-key");
}

/** @param {string} path */
export function openSocket(path) {
  const address = new URL(path, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  return new WebSocket(address, ["dao", `key.${key}`]);
}

/** @param {(room: Room) => void} listener Is called with the whole room, at each change. */
export function onRoom(listener) {
  roomListeners.push(listener);
  if (latest) listener(latest);
}

/**
 * Follows the room for as long as the page is open.
 * @param {(state: "live" | "lost" | "refused") => void} report
 */
export function connect(report) {
  if (!key) return report("refused");
  const socket = openSocket("/control/room");
  socket.onmessage = ({ data }) => {
    const news = JSON.parse(data);
    if (news.type !== "room") return;
    latest = news;
    report("live");
    for (const listener of roomListeners) listener(news);
  };
  socket.onclose = async () => {
    // A socket does not say why it was refused. A server that has been restarted has a new key.
    const response = await fetch("/control", { method: "HEAD" }).catch(() => null);
    if (response?.status === 403) return report("refused");
    report("lost");
    setTimeout(connect, RETRY_MS, report);
  };
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} content
 */
function send(method, path, content) {
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
  const body = new TextEncoder().encode(JSON.stringify(content));
  const keepalive = document.hidden && body.length <= MAX_KEEPALIVE_BYTES;
  return fetch(path, { method, headers, body, keepalive }).catch(() => null);
}

/**
 * Never throws: whatever goes wrong is among the `problems`.
 * @param {string | null} workspace
 * @param {string} name
 * @param {Record<string, unknown>} values
 * @returns {Promise<Done | { problems: Problem[] }>}
 */
export async function act(workspace, name, values) {
  const response = await send("POST", "/control/act", { workspace, name, arguments: values });
  if (response?.headers.get("Content-Type")?.includes("json")) return response.json();
  return { problems: [{ field: null, text: (await response?.text()) || UNREACHABLE }] };
}

/**
 * @param {Layout} layout
 * @returns {Promise<boolean>} Whether the server has it.
 */
export async function putLayout(layout) {
  return (await send("PUT", "/control/layout", layout))?.ok ?? false;
}
