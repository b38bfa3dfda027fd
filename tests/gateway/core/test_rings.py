from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.core.readings import TRUSTED_FUTURE, Batch
from gateway.core.rings import Rings
from gateway.core.state import State

STEP, LENGTH, START = 60, 4, 1_800_000_000
NAN = float("nan")

field = st.one_of(st.just(NAN), st.floats(-1e3, 1e3))
rows = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12 * STEP), field, field), min_size=1, max_size=40)
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def new_rings(state=None):
    return Rings(state or State(3), "test", step=STEP, length=LENGTH, width=2)


def batch_of(readings):
    table = np.array(readings, float)
    return Batch(table[:, 0].astype(np.int64), START + table[:, 1], table[:, 2:])


def push(rings, readings):
    return rings.push(batch_of(readings), np.ones(len(readings), bool)).means


def by_definition(readings):
    """One reading at a time, in plain Python."""
    cells = {}
    for device, second, *values in readings:
        number = second // STEP
        held, earlier = cells.get((device, number % LENGTH), (-1, []))
        own = [*earlier, values] if held == number else [values]
        if held <= number:
            cells[device, number % LENGTH] = number, own
        older = ((n, *cells.get((device, n % LENGTH), (None, []))) for n in range(number - LENGTH + 1, number))
        steps = [*(found if held == n else [] for n, held, found in older), own]
        yield [np.ma.masked_invalid(step or [[NAN, NAN]]).mean(axis=0).filled(NAN) for step in steps]


@seeded
@given(rows, st.sets(st.integers(1, 39)))
def test_batch_boundaries_and_later_arrivals_change_no_window(readings, cuts):
    rings, edges = new_rings(), [0, *sorted(cut for cut in cuts if cut < len(readings)), len(readings)]
    found = np.concatenate([push(rings, readings[a:b]) for a, b in pairwise(edges)])
    np.testing.assert_allclose(found, list(by_definition(readings)), rtol=1e-6, atol=1e-9)


@seeded
@given(rows)
def test_adding_leaves_the_same_state_as_pushing(readings):
    added, pushed = new_rings(), new_rings()
    added.add(batch_of(readings))
    push(pushed, readings)
    for second in range(0, 13 * STEP, STEP):
        np.testing.assert_array_equal(*(r.read(np.arange(3), START + second, LENGTH) for r in (added, pushed)))


def test_a_step_holds_its_mean_so_far_and_gaps_stay_gaps():
    windows = push(new_rings(), [(0, 0, 10, NAN), (0, 30, 20, 5), (0, 120, 7, NAN)])
    np.testing.assert_array_equal(windows[:, -1, 0], [10, 15, 7])
    np.testing.assert_array_equal(windows[2], [[NAN, NAN], [15, 5], [NAN, NAN], [7, NAN]])


def test_steps_from_a_clock_that_ran_ahead_can_be_dropped():
    rings = new_rings(state := State(1))
    push(rings, [(0, 0, 1, 1), (0, 9 * STEP, 99, 99)])
    state.rewind(START + STEP - TRUSTED_FUTURE)
    np.testing.assert_array_equal(push(rings, [(0, STEP, 2, 2), (0, 2 * STEP, 3, 3)])[1, :, 0], [NAN, 1, 2, 3])
