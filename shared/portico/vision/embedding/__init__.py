"""The neural engine's describer: any ArcFace-style embedder, on whole and partial faces."""
