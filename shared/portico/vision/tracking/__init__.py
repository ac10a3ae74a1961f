"""From frames to per-person tracks of jointly aligned faces."""
