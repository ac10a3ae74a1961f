// Why a passage was not named, or a photo is weak: a few words for lists, and what they mean.

export const REASONS = {
  no_match: {
    label: "No match",
    why: "The face did not match any enrolled person closely enough. That is usually a stranger.",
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
    why: "The face was too blurred, grainy, turned away or hidden to judge. It may have been anybody, enrolled or not.",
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

// Each `why` reads on from "Photo 2".
export const WEAKNESSES = {
  too_small: {
    label: "Too small",
    why: "shows a face too small to tell people apart well. Replace it with a closer one.",
  },
  poor_quality: {
    label: "Poor quality",
    why: "is blurred, grainy or turned away, so they may be missed or mistaken. Replace it with a sharp one from the front.",
  },
  partly_hidden: {
    label: "Partly hidden",
    why: "shows a masked or partly hidden face, which is a little like every stranger in a mask. Replace it with the whole face.",
  },
  unlike_their_other_photos: {
    label: "Unlike the rest",
    why: "is unlike their other photos. If it shows somebody else, remove it, or both get this name.",
  },
};
