import { url } from "./api.js";

const RETRY_MS = 3000;

/**
 * Follows the event stream until `signal` aborts. Events may have been missed before each `onopen`.
 * A hidden tab lets go of the stream, because browsers allow only six connections to one host.
 */
export function followEvents(signal, { onopen, onevent, onlost }) {
  let source, retry;

  function close() {
    clearTimeout(retry);
    source?.close();
  }

  function open() {
    close();
    if (document.hidden || signal.aborted) return;
    source = new EventSource(url("events"));
    source.onopen = onopen;
    source.onmessage = (message) => onevent(JSON.parse(message.data));
    source.onerror = () => {
      onlost();
      // After a dropped connection the browser resumes by itself; after an error reply it gives up.
      if (source.readyState === EventSource.CLOSED) retry = setTimeout(open, RETRY_MS);
    };
  }

  document.addEventListener("visibilitychange", open, { signal });
  signal.addEventListener("abort", close);
  open();
}
