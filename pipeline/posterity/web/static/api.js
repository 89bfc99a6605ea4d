// Calling the server. Paths are relative, so the page also works under a proxy's prefix.

import { askForToken } from "./views/token.js";

const STORED_TOKEN = "posterity-token";

export async function call(path, body) {
  const token = sessionStorage.getItem(STORED_TOKEN);
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
  });
  if (response.status === 401) {
    sessionStorage.setItem(STORED_TOKEN, await askForToken({ refused: token !== null }));
    return call(path, body);
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
