"""The shape of the fMRI study of Koyejo et al. (2014), simulated: 126 scans of 100,000 voxels."""

import numpy as np
from scipy import ndimage
from sklearn.cluster import FeatureAgglomeration
from sklearn.feature_extraction.image import grid_to_graph

from regression.common import Run, ours, study
from support import harness
from support.harness import Array

SHAPE, SCANS, SIZE, CLUSTERS, REPEATS = (50, 50, 40), 126, 300, 10_000, 3
CELLS = np.indices(SHAPE).reshape(3, -1).T.astype(float)


def simulate(seed: int) -> tuple[Array, Array, Array]:
    """Smoothed noise, and three balls of 100 voxels with like weights, at 20 dB."""
    rng = np.random.default_rng(seed)
    volumes = ndimage.gaussian_filter(
        rng.standard_normal((SCANS, *SHAPE)), (0, 1, 1, 1), mode="wrap"
    )
    x = volumes.reshape(SCANS, -1) / volumes.std()
    truth = np.zeros(len(CELLS))
    for centre, weight in (((12, 12, 10), 1), ((35, 20, 28), -1), ((22, 38, 18), 1)):
        distances = np.linalg.norm(CELLS - centre + rng.uniform(size=3), axis=1)
        truth[np.argsort(distances)[: SIZE // 3]] = weight
    signal = x @ truth
    return x, signal + 0.1 * signal.std() * rng.standard_normal(SCANS), truth


def cluster_edges(labels: Array) -> Array:
    """Clusters are neighbours if any of their voxels are."""
    graph = grid_to_graph(*SHAPE)
    pairs = np.column_stack([labels[graph.row], labels[graph.col]])
    return np.asarray(np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0), dtype=float)


def describe(run: Run, truth: Array, labels: Array | None = None) -> list[float]:
    chosen = run.models[0].coefficients != 0
    voxels = chosen if labels is None else chosen[labels.astype(int)]
    return [100 * float(np.mean(truth[voxels] != 0)), run.peak_bytes / 1e6]


def trial(seed: int) -> list[list[float]]:
    x, y, truth = simulate(seed)
    ward = FeatureAgglomeration(CLUSTERS, connectivity=grid_to_graph(*SHAPE)).fit(x)
    reduced, labels = ward.transform(x), ward.labels_
    size = SIZE * CLUSTERS // len(CELLS)
    return [
        describe(ours(x, y, "sized", size=SIZE, coordinates=CELLS), truth),
        describe(study("sized"), truth),
        describe(ours(reduced, y, "sized", size=size, edges=cluster_edges(labels)), truth, labels),
        describe(study("sized"), truth, labels),
    ]


def main() -> None:
    means = np.mean([trial(seed) for seed in range(REPEATS)], axis=0)
    cases = [
        (data, prior) for data in ("Voxels", "Ward clusters") for prior in ("Laplacian", "identity")
    ]
    header = ["Columns", "Prior", "% of chosen voxels that are true", "Peak MB"]
    harness.print_table(header, [[*case, *row] for case, row in zip(cases, means, strict=True)])


if __name__ == "__main__":
    main()
