// What is on screen lives in the address, so that any view can be bookmarked or sent.

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function address(state) {
  const entries = Object.entries(state).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return `#${new URLSearchParams(entries)}`;
}

/** The current address with some entries changed; null removes one. */
export const changed = (changes) => address({ ...route(), ...changes });

export function go(changes, { replace = false } = {}) {
  if (replace) location.replace(changed(changes));
  else location.hash = changed(changes);
}

/** An entry that holds JSON, such as a key. An address mangled on its way reads as if the entry were absent. */
export function parsed(name) {
  try {
    return JSON.parse(route()[name]);
  } catch {
    return null;
  }
}
