"""Aligning partial faces by matching SIFT keypoints to learned anchors: the first paper."""
