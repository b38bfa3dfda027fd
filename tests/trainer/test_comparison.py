from dataclasses import replace

import numpy as np
import pytest

from tests.bundles import QUICK, simulated
from trainer.comparison import Division, examined, scenarios
from trainer.recipe import Recipe


def test_scenarios_are_the_co_papers_and_do_not_repeat():
    assert scenarios(["co", "no2", "humidity"]) == [("co",), ("co", "humidity"), ("co", "no2", "humidity")]
    assert scenarios(["pm25", "humidity"]) == [("pm25",), ("pm25", "humidity")]


@pytest.mark.parametrize("kind", ["regression", "cnn"])
def test_no_test_target_reaches_a_model_on_a_shuffled_split(kind):
    """Were a test row's reference seen in any way, moving it would move the estimates too."""
    colocation, recipe = simulated(), Recipe(kind=kind, settings=QUICK.get(kind, {}), window=8)
    split = Division(0.8, shuffle=True).split(colocation, "keep", 0)
    moved = replace(colocation, table=colocation.table.assign(reference=lambda t: t["reference"] + 50 * split.test))
    before, after = (examined(recipe, data, split, for_later=False) for data in (colocation, moved))
    assert before["r2"] > 0.7
    assert (after["mbe"], after["crmse"]) == pytest.approx((before["mbe"] - 50, before["crmse"]))


def test_a_forward_split_tests_only_later_rows():
    colocation = simulated()
    train, test = Division(0.2).split(colocation, "faults", 0)
    assert colocation.seconds[train].max() < colocation.seconds[test].min()


def test_the_quartile_rule_takes_its_fences_from_the_training_rows():
    colocation = simulated()
    whole = Division(0.5).split(colocation, "keep", 0)
    smoky = colocation.table.assign(reference=lambda t: np.where(whole.test & (t.index % 2 == 0), 900, t["reference"]))
    test = Division(0.5).split(replace(colocation, table=smoky), "iqr", 0).test
    assert test.any()
    assert smoky["reference"][test].max() < 900
