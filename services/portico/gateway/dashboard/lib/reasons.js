// Why a passage was not named: a few words for lists, and what they mean.

export const REASONS = {
  no_match: {
    label: "No match",
    why: "The face did not match any enrolled person closely enough. A stranger gets this answer.",
  },
  ambiguous: {
    label: "Too close to call",
    why: "The face was about equally like two enrolled people, and no name is better than a wrong one.",
  },
  too_small: {
    label: "Face too small",
    why: "The face never came near enough to be compared. If that is common, move or zoom the camera.",
  },
  poor_quality: {
    label: "Poor view",
    why: "The face was too blurred, dark, turned away or hidden to rest a name on.",
  },
  no_face: {
    label: "No clear face",
    why: "Somebody passed, but no frame showed enough of their face to align it.",
  },
  nobody_enrolled: {
    label: "Nobody enrolled",
    why: "Nobody was enrolled at the time, so there was nobody to compare the face with.",
  },
  corrected: { label: "Name removed", why: "The name that Portico gave was marked as wrong." },
};
