"""K-means, as both papers use it."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from portico.vision.geometry import Floats


def cluster(rows: Floats, count: int) -> NDArray[np.intp]:
    """Each row's cluster by K-means, the same on every run."""
    return np.asarray(KMeans(count, n_init=3, random_state=0).fit_predict(rows))
