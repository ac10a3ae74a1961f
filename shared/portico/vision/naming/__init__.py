"""From described faces to names, at a stated false-name rate, for any engine."""
