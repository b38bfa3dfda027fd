"""Divide rows into a part to train on and a part to test on. Every default split is forward in time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints

TRAINING_SHARE = 0.8
"""The rest, which is later, is held back to score an export."""
DEVICE_GROUPS = 3
LEAST_SHARE = 0.1
"""A fold holds devices out only while this share of the paired rows on each side of its cut remains."""


class Split(NamedTuple):
    """Row masks. Only paired rows are tested; unpaired rows may train, since pre-training needs no reference."""

    train: Bools
    test: Bools


def forward(times: Floats, paired: Bools, share: float) -> Split:
    """Train on the earliest `share` of the paired rows, and test on all later ones."""
    cut = np.quantile(times[paired], share, method="lower")
    return Split(times <= cut, paired & (times > cut))


def shuffled(paired: Bools, share: float, seed: int = 0) -> Split:
    """Train on a random `share` of the paired rows. This flatters a model, and serves only to compare with papers."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(paired))
    train = np.zeros(len(paired), np.bool_)
    train[rows[: round(share * len(rows))]] = True
    return Split(train, paired & ~train)


def forward_folds(times: Floats, devices: Ints, paired: Bools, shares: Sequence[float]) -> Iterator[Split]:
    """Cut forward at each share. Where there are several devices, test on ones that the fold does not train on."""
    present, ranks = np.unique(devices, return_inverse=True)
    groups = min(len(present), DEVICE_GROUPS)
    for number, share in enumerate(shares):
        by_time = forward(times, paired, share)
        unseen = ranks % groups == number % groups
        by_device = Split(by_time.train & ~unseen, by_time.test & unseen)
        enough = all(
            (part & paired).sum() > LEAST_SHARE * (whole & paired).sum()
            for part, whole in zip(by_device, by_time, strict=True)
        )
        yield by_device if enough else by_time


def blocks(times: Floats, count: int) -> Ints:
    """Give each row the number of its block, among `count` consecutive blocks of about equally many rows."""
    edges = np.quantile(times, np.linspace(0, 1, count + 1)[1:-1])
    return np.searchsorted(edges, times)


def k_folds(times: Floats, paired: Bools, count: int) -> Iterator[Split]:
    """Test on each of `count` consecutive blocks in turn, and train on the others."""
    block = blocks(times, count)
    for number in range(count):
        yield Split(block != number, paired & (block == number))
