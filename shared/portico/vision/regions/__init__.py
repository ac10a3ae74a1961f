"""Recognition by SIFT features in K-means regions: the second paper, and what Portico adds to it."""
