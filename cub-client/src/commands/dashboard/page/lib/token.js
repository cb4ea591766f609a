// The token lives in localStorage, which belongs to one port. A cookie would also be sent to every
// other server on this host.

const KEY = "cub.token";

/** Moves the token from the address that `cub dashboard` printed into storage. */
export function adoptToken() {
  const url = new URL(location.href);
  const token = url.searchParams.get("token");
  if (!token) return;
  localStorage.setItem(KEY, token);
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
}

/** Read for each request, so that a tab from an earlier launch picks up the new token. */
export function authorization() {
  return { Authorization: `Bearer ${localStorage.getItem(KEY) ?? ""}` };
}
