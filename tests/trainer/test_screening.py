from dataclasses import replace

import numpy as np

from tests.bundles import simulated
from trainer.screening import screen


def left_out(rule, **cells):
    table = simulated().table.dropna().reset_index(drop=True)
    table.loc[100, list(cells)] = list(cells.values())
    return np.flatnonzero(~screen(replace(simulated(), table=table), rule, [])).tolist()


def test_smoke_that_both_instruments_see_stays():
    assert left_out("faults", pm25=900, reference=500) == []


def test_a_spike_in_the_signal_alone_is_a_fault_unless_fog_explains_it():
    assert left_out("faults", pm25=200, humidity=50) == [100]
    assert left_out("faults", pm25=200, humidity=99) == []
    assert left_out("faults", pm25=2000, humidity=99) == [100]


def test_the_papers_rule_drops_smoke_too_and_keep_drops_nothing():
    assert 100 in left_out("iqr", pm25=900, reference=500)
    assert left_out("keep", pm25=2000) == []
