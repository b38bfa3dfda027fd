"""What the demo prints about the gateway's answers. Every figure is worked out from them."""

from collections.abc import Iterator

import pandas as pd

from trainer.demo.week import AGEING, AGEING_UNIT, SMOKE, UNITS

SHOWN_UNIT = "unit-04"
"""Healthy, and not among those that the model was trained on."""

INTRODUCTION = f"""\
A simulated week of {UNITS} sensors now passes through MQTT and the gateway.
From day {AGEING.from_day:g}, {AGEING_UNIT} loses {AGEING.per_day:.0%} of its sensitivity a day.
From day {SMOKE.from_day:g} to {SMOKE.from_day + SMOKE.days:g}, smoke covers all, far beyond what the model has seen.
These are readings of the healthy {SHOWN_UNIT} in µg/m³, with their errors:

 day  humidity    true            raw     calibrated  quality       drifting units"""


def scene_line(scene: pd.DataFrame) -> str:
    """Describe the last reading of a scene."""
    row = scene[scene["device"] == SHOWN_UNIT].iloc[-1]
    raw, value = (f"{number:.1f} ({number - row.true:+.1f})" for number in (row.raw, row.value))
    quality, drifting = (", ".join(words) or "-" for words in (row.quality, _drifting(scene)["device"].unique()))
    return f"{row.day:4.1f} {row.humidity:8.0f}% {row.true:7.1f} {raw:>14} {value:>14}  {quality:13} {drifting}"


def conclusions(week: pd.DataFrame) -> Iterator[str]:
    """Sum up the errors and the drift flags."""
    healthy, flagged = week[week["device"] != AGEING_UNIT], _drifting(week[week["device"] == AGEING_UNIT])
    in_smoke = healthy["day"].between(SMOKE.from_day, SMOKE.from_day + SMOKE.days)
    for air, rows in (("usual air", healthy[~in_smoke]), ("the smoke", healthy[in_smoke])):
        raw, calibrated = (((rows[name] - rows["true"]) ** 2).mean() ** 0.5 for name in ("raw", "value"))
        yield f"RMSE of the {UNITS - 1} healthy units in {air}: {raw:.1f} µg/m³ raw, {calibrated:.1f} calibrated."
    caught = f"was flagged as drifting on day {flagged['day'].min():.1f}" if len(flagged) else "was never flagged"
    yield f"The ageing {AGEING_UNIT} {caught}."
    yield f"Drift flags on healthy units, smoke included: {len(_drifting(healthy)):,} in {len(healthy):,} readings."


def _drifting(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[["drift" in words for words in rows["quality"]]]
