"""Capture: video in, frames that show change out."""
