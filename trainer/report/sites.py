"""Find which units stood side by side. A table does not say, but such units share their reference."""

import numpy as np
import pandas as pd

ALIKE = 0.01
"""Two units' references are one instrument if their median difference is below this share of the mean level."""
OVERLAP = 0.5
"""A unit joins a group while the intervals that all of them share stay above this share of its first unit's."""


def side_by_side(means: pd.DataFrame) -> list[pd.DataFrame]:
    """Split interval means into groups of co-located units, each cut to the intervals in which all of them reported."""
    references = means.pivot(index="time", columns="device", values="reference")
    tolerance = ALIKE * means["reference"].abs().mean()
    waiting = {device: references[device].to_numpy() for device in references.count().sort_values().index}
    own_rows, groups = means.groupby("device", observed=True).indices, []
    while waiting:
        first, reference = waiting.popitem()
        members, shared = [first], ~np.isnan(reference)
        least = OVERLAP * shared.sum()
        for device, other in reversed(list(waiting.items())):
            both = shared & ~np.isnan(other)
            if both.sum() > least and np.median(np.abs(other - reference)[both]) <= tolerance:
                members.append(device)
                shared = both
                del waiting[device]
        group = means.iloc[np.concatenate([own_rows[device] for device in members])]
        groups.append(group[group["time"].isin(references.index[shared])])
    return groups
