"""Turning word vectors into what the learners take: a few standardised dimensions, and clusters."""

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from nerc.arrays import Array

CLUSTER_COUNTS = (200, 1500)


@threadpool_limits.wrap(1)
def principal_components(vectors: Array, width: int) -> Array:
    """The directions of the vectors along their main axes, half whitened, with a variance of 1 overall."""
    directions = normalize(vectors.astype(np.float32))
    directions -= directions.mean(axis=0)
    axes = np.linalg.eigh(directions.T @ directions)[1][:, ::-1][:, :width]
    components = directions @ axes
    components /= np.sqrt(components.std(axis=0) + 1e-9)
    return components / (components.std() + 1e-9)


@threadpool_limits.wrap(1)
def cluster(components: Array, seed: int = 0) -> Array:
    """A coarse and a fine cluster for each row."""
    directions = normalize(components)
    found = []
    for count in CLUSTER_COUNTS:
        count = max(1, min(count, len(directions) // 5))
        means = MiniBatchKMeans(
            count, init="random", n_init=1, batch_size=4096, max_iter=8, random_state=seed
        )
        found.append(means.fit(directions[:100_000]).predict(directions))
    return np.stack(found, axis=1).astype(np.int16)
