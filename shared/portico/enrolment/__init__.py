"""From photos to people, and from stored people to a gallery in memory."""
