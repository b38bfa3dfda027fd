"""Devices that stand beside a reference instrument: their error, and the adjustments that follow from it."""

from collections.abc import Sequence

import numpy as np

from gateway.core.arrays import Bools, Ints
from gateway.core.calibrator import Estimates
from gateway.core.devices import Devices
from gateway.core.entries import has
from gateway.core.manifest import Manifest
from gateway.core.monitoring import References
from gateway.core.quality import SIGNAL_FAULTS, Quality
from gateway.core.readings import DAY, HOUR, Batch
from gateway.core.state import State
from gateway.drift.adjustments import Adjustments, Origin
from gateway.drift.agreement import Agreement, agreement
from gateway.drift.groups import Groups
from gateway.drift.pairs import KEPT_HOURS, Paired, Pairs
from gateway.drift.refit import refit
from gateway.drift.settings import Colocated

MIN_HOURS = 72
RAISE_COVERAGE = 0.5
CLEAR_COVERAGE = 0.6
"""Of the interval, which should hold the reference 90% of the time."""
DRIFT_LEAD = 5 * DAY
"""How long before its flag a drift may have begun."""

_ORIGINS = {"none": Origin.NONE, "device": Origin.DEVICE, "group": Origin.GROUP}
_ELSEWHERE = -1
"""A device's mode is the `Origin` that its `adjust` asks for, or this if it is beside no reference."""


class Colocation:
    """Exists only for a sensor type that has a reference."""

    def __init__(
        self, state: State, devices: Devices, manifest: Manifest, adjustments: Adjustments, sites: Sequence[Colocated]
    ) -> None:
        self._modes = {name: _ORIGINS[site.adjust] for site in reversed(sites) for name in site.beside}
        self._devices, self._adjustments = devices, adjustments
        self._pairs = Pairs(state, manifest.model_id, len(self._modes))
        self._max_offset = (manifest.target.high - manifest.target.low) / 2
        self._floor = manifest.floor
        self._scores = state.per_device(f"colocation/{manifest.model_id}/scores", np.float32, len(Agreement._fields))
        self.newest = state.timestamps("colocation/newest")
        """The end of the newest period that the reference has reported."""
        self._drift_from, self._drift_until = (state.timestamps(f"colocation/drift_{end}") for end in ("from", "until"))
        self._has_news = state.per_device("colocation/has_news", np.bool_)
        self._in_error = state.per_device(f"colocation/{manifest.model_id}/in_error", np.bool_)
        self._mode = np.full(state.capacity, _ELSEWHERE, np.int8)
        self._slots, self._changes = np.empty(0, np.int64), -1

    def is_beside(self, slots: Ints) -> Bools:
        """Mark the devices that the config puts beside a reference."""
        beside = np.zeros(len(self._mode), np.bool_)
        beside[self._listed()] = True
        return beside[slots]

    def scores(self, slots: Ints) -> Agreement:
        """Return what the last review found, which means something only for devices beside a reference."""
        return Agreement(*self._scores[slots].T)

    def observe(self, batch: Batch, estimates: Estimates, flags: Ints) -> None:
        """Keep the values of co-located devices, given all the flags that they carry."""
        self._follow_devices()
        if len(rows := np.flatnonzero((self._mode[batch.slots] != _ELSEWHERE) & ~np.isnan(estimates.value))):
            gain, offset = self._adjustments.of(batch.slots[rows])
            plain = np.array([estimates.value[rows], estimates.lower[rows], estimates.upper[rows]])
            model = np.where(has(flags[rows], SIGNAL_FAULTS), np.nan, plain[0])
            columns = np.vstack([model, np.maximum(plain * gain + offset, self._floor)]).T
            self._pairs.add_values(Batch(batch.slots[rows], batch.times[rows], columns))

    def compare(self, references: References) -> None:
        """Keep reference values. History may hold some for devices that have since moved away."""
        self._follow_devices()
        rows = self._mode[references.slots] != _ELSEWHERE
        if rows.any():
            slots, starts, periods = references.slots[rows], references.starts[rows], references.periods[rows]
            self._pairs.add_references(References(slots, starts, periods, references.values[rows]))
            np.maximum.at(self.newest, slots, starts + periods)
            self._has_news[slots] = True

    def forget(self, slots: Ints) -> None:
        """Drop the pairs of devices whose values have changed their meaning."""
        self._pairs.forget(slots)

    def review(self, now: float, slots: Ints, groups: Groups, flags: Ints) -> Bools:
        """Score and refit. Of all `slots`, with their groups and flags, mark those that the reference contradicts."""
        self._follow_devices()
        listed: Bools = self._mode[slots] != _ELSEWHERE
        rows = np.flatnonzero(listed)
        if len(beside := slots[rows]):
            paired = self._pairs.read(beside, now)
            scores = agreement(paired)
            self._scores[beside] = np.transpose(scores)
            limit = np.where(self._in_error[beside], CLEAR_COVERAGE, RAISE_COVERAGE)
            self._in_error[beside] = (scores.hours >= MIN_HOURS) & (scores.coverage < limit)
            self._withdraw(slots, groups)
            self._mask_drift(now, beside, has(flags[rows], Quality.DRIFT), paired)
            self._adjust(paired, rows, slots, groups.labels)
            self._has_news[beside] = False
        return self._in_error[slots] & listed

    def _listed(self) -> Ints:
        found = map(self._devices.slots.get, self._modes)
        return np.array([slot for slot in found if slot is not None], np.int64)

    def _follow_devices(self) -> None:
        if self._changes != self._devices.changes or not self._pairs.is_seated(self._slots):
            self._mode[self._slots] = _ELSEWHERE
            self._slots, self._changes = self._listed(), self._devices.changes
            self._mode[self._slots] = [self._modes[self._devices.names[slot]] for slot in self._slots]
            self._pairs.seat(self._slots)

    def _mask_drift(self, now: float, beside: Ints, drifting: Bools, paired: Paired) -> None:
        """Keep a unit's drift out of its group's adjustment, back to before it was found. Its own should follow it."""
        self._drift_until[beside[drifting]] = now
        self._drift_from[beside[now - self._drift_until[beside] > KEPT_HOURS * HOUR]] = now
        times = now - np.arange(KEPT_HOURS, 0, -1) * HOUR
        spoiled = (times >= self._drift_from[beside, None] - DRIFT_LEAD) & (times < self._drift_until[beside, None])
        paired.model[spoiled & (self._mode[beside, None] == Origin.GROUP)] = np.nan

    def _withdraw(self, slots: Ints, groups: Groups) -> None:
        """Undo what the config no longer asks for."""
        modes = self._mode[slots]
        unshared = (groups.total(modes != _ELSEWHERE) > 0) & (groups.total(modes == Origin.GROUP) == 0)
        inherited = self._adjustments.origin[slots] == Origin.GROUP
        self._adjustments.set(slots[(inherited & unshared) | (~inherited & (modes == Origin.NONE))], Origin.NONE)

    def _adjust(self, paired: Paired, rows: Ints, slots: Ints, labels: Ints) -> None:
        """Refit each device that is adjusted by itself, and each group, if its reference has sent something new."""
        modes = self._mode[slots]
        alone = np.flatnonzero(modes[rows] == Origin.DEVICE)
        shared = np.array(sorted(set(labels[modes == Origin.GROUP].tolist())), np.int64)
        together = (labels[rows] == shared[:, None]) & (modes[rows] == Origin.GROUP)
        pools = np.vstack([np.arange(len(rows)) == alone[:, None], together])
        pools = pools[(pools & self._has_news[slots[rows]]).any(axis=1)]
        if not len(pools):
            return
        fit = refit(paired.model, paired.reference, pools, max_offset=self._max_offset, floor=self._floor)
        for pool in np.flatnonzero(fit.decided):
            first = rows[pools[pool].argmax()]
            origin, takers = Origin(modes[first]), slots[[first]]
            if origin == Origin.GROUP:
                # A unit's own adjustment, from its own time beside a reference, is the better one.
                has_own = (modes == Origin.DEVICE) | (self._adjustments.origin[slots] == Origin.DEVICE)
                takers = slots[(labels == labels[first]) & (~has_own | (modes == Origin.GROUP))]
            if fit.helps[pool]:
                self._adjustments.set(takers, origin, fit.gain[pool], fit.offset[pool])
            else:
                self._adjustments.set(takers, Origin.NONE)
