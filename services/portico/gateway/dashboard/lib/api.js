// The gateway's REST API. Addresses are relative, so the dashboard also works under a proxy's prefix.

import { sentence } from "./format.js";

class ApiError extends Error {
  constructor(status, message, code) {
    super(message);
    Object.assign(this, { status, code });
  }
}

export const session = { holder: null, scopes: [], csrf: "" };
export const may = (...scopes) => scopes.every((scope) => session.scopes.includes(scope));

/** A template tag that escapes what is put into it: path`cameras/${name}/zone`. */
export const path = (text, ...values) => String.raw({ raw: text }, ...values.map(encodeURIComponent));

export function withQuery(address, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return given.size ? `${address}?${given}` : address;
}

export const url = (address, query) => withQuery(`api/v1/${address}`, query);

async function request(method, address, body, signal) {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(address, {
    method,
    signal,
    headers: { "X-CSRF-Token": session.csrf, ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new ApiError(0, "Portico cannot be reached. Check that it is running, and your connection.");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401 && session.holder !== null) location.reload(); // revoked or expired
  const reply = await response.json().catch(() => ({})); // a proxy answers in HTML
  const message = sentence(reply.message ?? `the server answered ${response.status}`);
  throw new ApiError(response.status, message, reply.error);
}

export const api = {
  get: (address, query, signal) => request("GET", url(address, query), undefined, signal),
  post: (address, body) => request("POST", url(address), body),
  put: (address, body) => request("PUT", url(address), body),
  patch: (address, body) => request("PATCH", url(address), body),
  delete: (address) => request("DELETE", url(address)),
};
