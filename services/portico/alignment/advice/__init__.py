"""Advice on placing and setting a camera, from what alignment sees of it."""
