from dataclasses import replace

import numpy as np
import pytest

from trainer.models.catalog import FAMILIES
from trainer.models.kernel import Kernel
from trainer.models.lesson import Lesson, run
from trainer.models.ridge import ridge
from trainer.models.sens_bert import PRESETS

STRAIGHT = {"num_features": 1, "penalty": 1e6, "curve": 0, "drift": 0}
"""A learner that can only add its inputs up."""


def swollen(seed, count=2000):
    """A lesson on a skewed signal that humidity multiplies."""
    rng = np.random.default_rng(seed)
    reference, humidity = rng.lognormal(1, 0.6, count), rng.uniform(-1.5, 1.5, count)
    inputs = np.column_stack([reference * np.exp(0.4 * humidity), humidity, reference])
    *newest, reference = ((inputs - inputs.mean(axis=0)) / inputs.std(axis=0)).T
    line = ridge(newest := np.column_stack(newest), reference, 0)
    patches, times = newest[:, None].astype(np.float32), np.arange(count, dtype=float)
    return Lesson(patches, reference - line(newest), line, times, np.zeros(count, int), patches[:0], seed)


def misses(head, lesson):
    return lesson.target - run(head, lesson.patches)[:, 0]


def test_an_additive_learner_removes_a_factor():
    lesson = swollen(0)
    plain, logged = (misses(Kernel(logarithmic=on, **STRAIGHT).fit(lesson), lesson) for on in (False, True))
    assert logged.std() < 0.7 * plain.std()
    assert abs(logged.mean()) < 0.02


def test_outside_its_training_signals_it_leaves_the_slope_to_the_line():
    head = Kernel(logarithmic=True).fit(swollen(0))
    found = run(head, np.array([[[signal, 0]] for signal in (-50, -5, 30, 300)], np.float32))[:, 0]
    assert found[[0, 2]] == pytest.approx(found[[1, 3]], abs=1e-4)


def test_absurd_weather_gives_a_finite_value():
    head = Kernel(logarithmic=True).fit(swollen(0))
    assert np.isfinite(run(head, np.array([[[5, -1e4]], [[5, 1e4]]], np.float32))).all()


def test_adapting_makes_up_for_a_loss_of_sensitivity():
    lesson, family = swollen(0), Kernel(logarithmic=True)
    head = family.fit(lesson)
    later = replace(lesson, target=lesson.target + 0.3 * (lesson.target + lesson.straight + 1.5))
    before = misses(head, later)
    family.adapt(head, replace(later, target=before))
    assert np.abs(misses(head, later)).mean() < 0.3 * np.abs(before).mean()


@pytest.mark.parametrize(
    ("family", "quantity", "expected"),
    [
        (FAMILIES["cnn"], "pm25", True),
        (FAMILIES["cnn"], "no2", False),
        (FAMILIES["cnn"], None, False),
        (FAMILIES["cnn"].varied(logarithmic=True), "no2", True),
        (FAMILIES["cnn"].varied(linear_path=False), "pm25", False),
        (FAMILIES["linear"], "pm25", False),
        (PRESETS["paper"], "pm25", False),
    ],
    ids=["particles", "gas", "unknown", "asked for", "bare", "linear", "paper"],
)
def test_it_is_the_default_for_particles_alone(family, quantity, expected):
    assert family.suited_to(quantity).logarithmic is expected
