// What a page shows is in its address, after the `#`, which the browser sends to no server.

/** @param {string} path @param {Record<string, string>} [state] */
export function addressOf(path, state = {}) {
  const query = `${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  return `#${path}${query && `?${query}`}`;
}

/** Names need no escaping. @param {string} name */
export const addressOfNamespace = (name) => addressOf(`namespaces/${name}`);

export function currentAddress() {
  const [path, ...query] = location.hash.slice(1).split("?");
  return { path: path || "overview", state: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/**
 * Notes the open page's state, as a step that Back undoes.
 * @param {Record<string, string>} state
 * @param {unknown} [memo] Comes back as `history.state`.
 */
export function pushState(state, memo) {
  const address = addressOf(currentAddress().path, state);
  if (address !== location.hash) history.pushState(memo, "", address);
}

/** The same without a step, for what changes with each key. @param {Record<string, string>} state */
export const replaceState = (state) => history.replaceState(null, "", addressOf(currentAddress().path, state));

/** Where callers reach the server, with a proxy's prefix and no final slash. */
export const serverUrl = () => location.origin + location.pathname.replace(/\/[^/]*$/, "");
