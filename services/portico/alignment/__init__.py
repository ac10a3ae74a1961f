"""Alignment: frames in, the aligned faces of each track out."""
