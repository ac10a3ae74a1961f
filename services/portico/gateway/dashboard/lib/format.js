// Times and numbers, in the browser's own language and time zone.

const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(new Date(time));
};

export const clock = formatter({ timeStyle: "medium" });
export const date = formatter({ dateStyle: "medium" });
export const moment = formatter({ dateStyle: "medium", timeStyle: "medium" });
const briefly = formatter({ day: "numeric", month: "short", hour: "numeric", minute: "2-digit" });
const weekday = formatter({ dateStyle: "full" });

export function day(time) {
  const yesterday = new Date();
  yesterday.setDate(yesterday.getDate() - 1);
  return { [date(Date.now())]: "Today", [date(yesterday)]: "Yesterday" }[date(time)] ?? weekday(time);
}

/** The clock alone for today, and with the date for any other day. */
export const recently = (time) => (date(time) === date(Date.now()) ? clock(time) : briefly(time));

export function duration(from, to) {
  const seconds = (new Date(to) - new Date(from)) / 1000;
  const units = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ];
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? ["second", 1];
  return (seconds / size).toLocaleString(undefined, {
    style: "unit",
    unit,
    unitDisplay: "long",
    maximumSignificantDigits: 2,
  });
}

export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => share.toLocaleString(undefined, { style: "percent" });
export const score = (value) => value.toFixed(1);

/** Between ISO times and the zoneless local ones of <input type="datetime-local">. */
export const fromField = (local) => (local ? new Date(local).toISOString() : null);

export function toField(time) {
  const instant = new Date(time || NaN);
  if (Number.isNaN(instant.getTime())) return "";
  return new Date(instant - instant.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** The server words its messages to follow "portico:" on a terminal. */
export const sentence = (text) =>
  text.replace(/^\p{Ll}(?!\w*:\/\/)/u, (first) => first.toUpperCase()).replace(/[^.?]$/, "$&.");
