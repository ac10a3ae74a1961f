"""Recognition: aligned faces in, named passages out."""
