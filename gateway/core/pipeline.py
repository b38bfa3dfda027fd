"""One sensor type's readings -> final values: windows, model, the operator's correction, monitoring, NowCast."""

from collections.abc import Sequence
from itertools import pairwise
from math import nan

import numpy as np

from gateway.core.aqi import NOWCAST_HOURS, nowcast
from gateway.core.arrays import Bools, Ints, starts
from gateway.core.calibrator import Calibrator, Estimates
from gateway.core.devices import Devices
from gateway.core.entries import ALONE, NOT_COUNTED, Entry, Handling, Results, has
from gateway.core.monitoring import Monitoring, References
from gateway.core.quality import Quality
from gateway.core.readings import HOUR, Batch
from gateway.core.rings import Rings, Windows
from gateway.core.state import State
from gateway.core.units import MICROGRAMS


class Pipeline:
    """Calibrates batches. A value depends on earlier entries only, and never on where a batch ends."""

    def __init__(self, state: State, devices: Devices, calibrator: Calibrator, monitoring: Monitoring) -> None:
        self.manifest = manifest = calibrator.manifest
        self.windows = calibrator.rings(state)
        self.has_aqi = manifest.quantity == "pm25" and manifest.target.unit == MICROGRAMS
        self.has_served = False
        """It has given a value, if only one of unknown time, which is no device's latest."""
        self._devices, self._calibrator, self._monitoring = devices, calibrator, monitoring
        self._hourly = Rings(state, "nowcast", step=HOUR, length=NOWCAST_HOURS, width=1)
        self._hour = state.shared("pipeline/hour", np.int64, 1)
        state.on_rewind(lambda now: np.minimum(self._hour, int(now // HOUR), out=self._hour))

    def batch(self, entries: Sequence[Entry], slots: Ints) -> Batch:
        """Pick out the fields that the model needs."""
        columns = [[entry.values.get(name, nan) for entry in entries] for name in self.manifest.names]
        return Batch(slots, np.array([entry.time for entry in entries]), np.array(columns, np.float64).T)

    def calibrate(self, results: Results) -> None:
        """Fill in the values and flags of admitted entries."""
        batch = self.batch(results.entries, results.slots)
        batch.values[has(results.flags, Handling.REFERENCE)] = nan
        counted = ~has(results.flags, NOT_COUNTED)
        estimates = self._estimate(batch, results.flags, counted)
        for hour, rows in self._by_hour(results, counted):
            if hour > self._hour[0]:
                self._hour[0] = hour
                self._monitoring.review(hour * HOUR)
            self._monitor(results, batch, estimates, rows, counted)

        results.raw[:] = batch.values[:, 0]
        valued = ~np.isnan(results.value)
        self.has_served |= bool(valued.any())
        if self.has_aqi:
            self._nowcast(results, valued & ~has(results.flags, ALONE), counted)
        self._devices.show(results, self.manifest.step)

    def _estimate(self, batch: Batch, flags: Ints, counted: Bools) -> Estimates:
        """Run the model on each row that has the signal, and apply the operator's gain and offset."""
        rows = ~np.isnan(batch.values[:, 0])
        found = self._calibrator.estimate(self._windows(batch, rows, counted, has(flags, ALONE)))
        gain, offset = self._devices.gain[batch.slots[rows]], self._devices.offset[batch.slots[rows]]
        numbers = np.full((3, len(batch)), nan)
        numbers[:, rows] = self._calibrator.finish(np.array([found.value, found.lower, found.upper]) * gain + offset)
        numbers[:, ~np.isfinite(numbers).all(axis=0)] = nan
        outputs = np.full((len(batch), found.outputs.shape[1]), nan, np.float32)
        outputs[rows] = found.outputs
        flags[rows] |= found.flags
        return Estimates(numbers[0], numbers[1], numbers[2], flags.copy(), outputs)

    def _windows(self, batch: Batch, wanted: Bools, counted: Bools, alone: Bools) -> Windows:
        if counted.all():
            return self.windows.push(batch, wanted)
        # A duplicate looks at its window without adding to it.
        shape = np.count_nonzero(wanted), self.windows.length, self.windows.width
        means, counts = np.full(shape, nan, np.float32), np.zeros((shape[0], shape[2]))
        placed = ~alone & (wanted | counted)
        pushed = Batch(batch.slots, batch.times, np.where(counted[:, None], batch.values, nan))[placed]
        means[placed[wanted]], counts[placed[wanted]] = self.windows.push(pushed, wanted[placed])
        means[:, -1] = np.where(counts > 0, means[:, -1], batch.values[wanted])
        return Windows(means, np.maximum(counts, 1))

    def _by_hour(self, results: Results, counted: Bools) -> list[tuple[int, Ints]]:
        """Split the rows wherever the network's newest reading enters a new hour."""
        hours = np.maximum.accumulate(np.where(counted, results.times // HOUR, 0).astype(np.int64).clip(self._hour[0]))
        edges = [*np.flatnonzero(starts(hours)), len(hours)]
        return [(int(hours[start]), np.arange(start, end)) for start, end in pairwise(edges)]

    def _monitor(self, results: Results, batch: Batch, estimates: Estimates, rows: Ints, counted: Bools) -> None:
        if len(seen := rows[counted[rows]]):
            results.flags[seen] |= self._monitoring.observe(batch[seen], estimates[seen])
        flags = results.flags[rows]
        if len(compared := rows[has(flags, Handling.REFERENCE) & ~has(flags, Handling.DUPLICATE | ALONE)]):
            given = [results.entries[row].values for row in compared]
            periods, values = np.array([(fields["period"], fields["reference"]) for fields in given], np.float64).T
            self._monitoring.compare(References(batch.slots[compared], batch.times[compared], periods, values))

        gain, offset = self._monitoring.adjustment(batch.slots[rows])
        results.flags[rows] |= self._monitoring.standing(batch.slots[rows])
        results.flags[rows[(gain != 1) | (offset != 0)]] |= Quality.ADJUSTED
        numbers = np.array([estimates.value[rows], estimates.lower[rows], estimates.upper[rows]])
        results.value[rows], results.lower[rows], results.upper[rows] = self._calibrator.finish(numbers * gain + offset)

    def _nowcast(self, results: Results, rows: Bools, counted: Bools) -> None:
        values = Batch(results.slots, results.times, np.where(counted, results.value, nan)[:, None])[rows]
        hourly = self._hourly.push(values, np.ones(len(values), np.bool_)).means[:, :, 0]
        results.nowcast[rows] = self._calibrator.finish(nowcast(hourly))
