import numpy as np
import pytest

from trainer.models.family import Lesson
from trainer.models.ridge import ridge, ridge_for_later

rng = np.random.default_rng(0)
X = rng.normal(size=(1000, 1))


def lesson(target, devices=0, **changes):
    patches, times = X[:, None].astype(np.float32), np.arange(len(X), dtype=float)
    return Lesson(patches, target, X[:, 0], times, np.broadcast_to(devices, len(X)), patches[:0], seed=0, **changes)


def test_spikes_in_the_reference_hardly_move_the_line():
    target = 2 * X[:, 0] + 1
    target[::100] += 100
    line = ridge(X, target, 0)
    assert line.weights[0] == pytest.approx(2, abs=0.1)
    assert abs(line.bias - 1) < 0.25 * abs(target.mean() - 1)


def test_the_line_is_for_the_level_at_the_end_unless_it_is_tested_amid_its_data():
    target = X[:, 0] + np.linspace(0, 1, len(X))
    levels = [ridge_for_later(lesson(target, for_later=later), X, np.zeros(1), 30)[0].bias for later in (True, False)]
    assert levels == pytest.approx([1, 0.5], abs=0.03)


def test_units_offsets_are_blamed_less_on_the_weather_that_came_with_them():
    devices = (X[:, 0] > 0).astype(int)
    line, _ = ridge_for_later(lesson(X[:, 0] + 2 * devices, devices), X, np.zeros(1), 0)
    assert 1 < line.weights[0] < ridge(X, X[:, 0] + 2 * devices, 0).weights[0] - 0.3
