"""Drift against peers: a lasting change in how a device relates to the median of its group."""

from enum import IntEnum

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints, Tensor, parts
from gateway.core.manifest import Manifest
from gateway.core.quality import Quality
from gateway.core.readings import HOUR, Batch
from gateway.core.rings import Rings
from gateway.core.state import State
from gateway.drift.bands import CLEAN, MIN_HOURS, POLLUTED, Bands, split
from gateway.drift.baseline import MAX_SCATTER, PART, Baseline
from gateway.drift.consensus import Trust, beyond_majority, consensus_of
from gateway.drift.groups import MIN_GROUP, Groups
from gateway.drift.near_zero import near_zero
from gateway.drift.scale import Scale, is_particles

WINDOW_HOURS = 72
FIRST_HOURS = 48
"""How much of the window must be shared with peers before it counts toward a baseline."""
FEW_HOURS = 3 * MIN_HOURS
"""With fewer shared hours, the polluted third of them is too short to judge."""
LEAST_CHANGE = np.array([0.2, 0.5], np.float32)
"""By band: the smallest departure that is worth a visit, however closely a device follows its peers."""
SCATTERS = 2
YOUNG_SCATTERS = 4
"""A departure must also exceed this many scatters: the first number, plus the second over the baseline's days."""
MAJORITY_SHARE = 0.75
"""How much of the threshold must separate the device from most of its group, device by device."""
RAISE_HOURS = 18
CLEAR_HOURS = 6
CLEAR_SCORE = 0.75
SUSPECT_SCORE = 0.65
"""A device that is this far toward its threshold shapes neither the consensus nor its own baseline."""


class Verdict(IntEnum):
    """What the comparison with peers says of a device. Stored, so a number is never changed."""

    LEARNING = 0
    STEADY = 1
    DRIFTING = 2
    TOO_FEW_PEERS = 3
    TOO_FEW_READINGS = 4
    ERRATIC = 5
    CLEAN_AIR = 6
    FAULTY = 7
    OFF = 8


VERDICT_WORDS = tuple(verdict.name.lower() for verdict in Verdict)
"""By number."""


class Peers:
    """Compares raw signals, so that neither a new model nor an adjustment can hide a change in the hardware."""

    def __init__(self, state: State, manifest: Manifest) -> None:
        key = manifest.names[0]
        self._scale, self._particles = Scale.of(manifest), is_particles(key)
        self._hourly = Rings(state, f"peers/{key}", step=HOUR, length=WINDOW_HOURS + 1, width=1)
        self.baseline = Baseline(state, key, self._scale.zero)
        self.verdict = state.per_device(f"peers/{key}/verdict", np.uint8)
        self.since = state.timestamps(f"peers/{key}/since")
        """When the device began to count as drifting; zero if it does not."""
        self.change = state.per_device(f"peers/{key}/change", np.float32, 2)
        """By band, against the baseline: the ratio to peers less 1, and the difference in the signal's unit."""
        self.scores = state.per_device(f"peers/{key}/scores", np.float32, 2)
        """By band: the departure over its threshold. Like `change`, NaN where the band was not judged."""
        self.band = state.per_device(f"peers/{key}/band", np.uint8)
        """The band with the higher score, when one last passed its threshold."""
        self._streak = state.per_device(f"peers/{key}/streak", np.uint8)
        self._near_zero = state.per_device(f"peers/{key}/near_zero", np.bool_)
        self._faulty_until = state.timestamps(f"peers/{key}/faulty_until")
        self._group = state.per_device(f"peers/{key}/group", np.int64)

    def add(self, signals: Batch) -> None:
        """Count readings of the signal."""
        self._hourly.add(signals)

    def review(self, now: float, slots: Ints, groups: Groups, broken: Bools) -> Ints:
        """Judge the window that ends now, and return `Quality` bits. A `broken` signal is known to be at fault."""
        self._regroup(slots, groups.labels)
        pieces = parts(len(slots), PART)
        own = np.vstack([self._window(now, slots[part]) for part in pieces])
        hours = np.count_nonzero(~np.isnan(own), axis=1)
        flagged = (self.since[slots] > 0) | (self.verdict[slots] == Verdict.FAULTY)
        known = np.logical_and.reduce(self.baseline.days[slots] > 0, axis=1)
        trust = Trust(hours > WINDOW_HOURS / 2, known, flagged, self._is_suspect(slots))
        consensus = consensus_of(own, groups, trust)

        dead = np.hstack([self._find_dead(slots[part], own[part], consensus[part]) for part in pieces])
        faulty = broken | dead
        self._faulty_until[slots[faulty]] = now
        self._blank_faults(now, slots, consensus)
        summaries = (split(own[part], consensus[part], self._scale.noise) for part in pieces)
        bands = Bands(*map(np.vstack, zip(*summaries, strict=True)))
        drifting = self._decide(now, slots, self._score(slots, bands, groups, trust), faulty)
        shared_hours = np.count_nonzero(~np.isnan(consensus), axis=1)
        self._explain(slots, bands, faulty, hours, shared_hours, groups.total((hours > 0) & ~faulty))
        self.baseline.learn(now, slots, bands, (shared_hours >= FIRST_HOURS) & ~self._is_suspect(slots))
        return drifting * Quality.DRIFT.value | dead * Quality.NEAR_ZERO.value

    def _regroup(self, slots: Ints, labels: Ints) -> None:
        """Forget what was learned against other peers."""
        if len(moved := slots[self._group[slots] != labels]):
            self.baseline.forget(moved)
            self.since[moved] = self._streak[moved] = 0
            self._group[slots] = labels

    def _is_suspect(self, slots: Ints) -> Bools:
        suspect: Bools = (self.since[slots] > 0) | (np.fmax(*self.scores[slots].T) > SUSPECT_SCORE)
        return suspect

    def _window(self, now: float, slots: Ints) -> Tensor:
        """Return (devices, hours) of signal, measured from clean air and with each device's baseline undone."""
        signal = self._hourly.read(slots, now - HOUR, WINDOW_HOURS)[:, :, 0] - np.float32(self._scale.zero)
        gain, offset = self.baseline.line(slots)
        return np.divide(signal - offset, gain, dtype=np.float32)

    def _find_dead(self, slots: Ints, own: Tensor, consensus: Tensor) -> Bools:
        """Particle counters share their zero, so even one that never worked shows. Other signals need a baseline."""
        gain, offset = self.baseline.line(slots)
        signal, usual = (gain * side + offset + np.float32(self._scale.zero) for side in (own, consensus))
        dead = near_zero(signal, consensus if self._particles else usual, self._scale.noise, self._near_zero[slots])
        dead &= self._particles | (self.baseline.days[slots, CLEAN] > 0)
        self._near_zero[slots] = dead
        return dead

    def _blank_faults(self, now: float, slots: Ints, consensus: Tensor) -> None:
        """Drop the hours up to the end of a fault, which would look like drift for days after the repair."""
        sound_hours = (now - self._faulty_until[slots]) / HOUR
        if len(rows := np.flatnonzero(sound_hours < WINDOW_HOURS)):
            ages = np.arange(WINDOW_HOURS, 0, -1)
            consensus[rows] = np.where(ages <= sound_hours[rows, None], consensus[rows], np.nan)

    def _score(self, slots: Ints, bands: Bands, groups: Groups, trust: Trust) -> Floats:
        """Measure each band's departure against its threshold."""
        days = self.baseline.days[slots]
        departure = np.where(days > 0, bands.departure, np.float32("nan"))
        from_majority = beyond_majority(departure, groups, trust)
        threshold = np.hypot(LEAST_CHANGE, (SCATTERS + YOUNG_SCATTERS / np.maximum(days, 1)) * bands.scatter)
        scores: Floats = np.minimum(np.abs(departure), from_majority / MAJORITY_SHARE) / threshold
        self.scores[slots] = scores
        ratio, difference = np.expm1(departure[:, POLLUTED]), (bands.own - bands.level)[:, CLEAN]
        self.change[slots] = np.stack([ratio, difference], axis=1) + 0 * scores  # NaN where they are
        return scores

    def _decide(self, now: float, slots: Ints, scores: Floats, faulty: Bools) -> Bools:
        """Mark the devices that are drifting. A verdict turns only after a streak of hours that all speak for it."""
        score, was = np.fmax(*scores.T), self.since[slots] > 0
        self.band[slots[score > 1]] = np.nan_to_num(scores[score > 1]).argmax(axis=1)
        # Only the band that accused a device can acquit it: clean air says nothing of a gain.
        heard = ~np.isnan(scores[np.arange(len(slots)), self.band[slots]])
        toward = np.where(was, heard & (score < CLEAR_SCORE), score > 1)
        against = np.where(was, score >= CLEAR_SCORE, heard & (score <= 1))
        streak = self._streak[slots] * ~(against | faulty) + toward
        turned = streak >= np.where(was, CLEAR_HOURS, RAISE_HOURS)
        self._streak[slots] = streak * ~turned
        self.since[slots[turned]] = np.where(was[turned], 0, now)
        drifting: Bools = was ^ turned
        return drifting

    def _explain(self, slots: Ints, bands: Bands, faulty: Bools, hours: Ints, shared: Ints, company: Floats) -> None:
        """Give each device the first verdict that fits."""
        unlearned = self.baseline.days[slots] == 0
        verdicts = {
            Verdict.DRIFTING: self.since[slots] > 0,
            Verdict.FAULTY: faulty,
            Verdict.TOO_FEW_PEERS: (company < MIN_GROUP) | ((hours >= FIRST_HOURS) & (shared < MIN_HOURS)),
            Verdict.STEADY: ~np.isnan(self.scores[slots, POLLUTED]),
            Verdict.ERRATIC: (shared >= FIRST_HOURS) & (unlearned & (bands.scatter > MAX_SCATTER)).any(axis=1),
            Verdict.TOO_FEW_READINGS: ~unlearned[:, CLEAN] & (shared < FEW_HOURS),
            Verdict.CLEAN_AIR: ~unlearned[:, CLEAN] & np.isnan(bands.departure[:, POLLUTED]),
        }
        self.verdict[slots] = np.select([*verdicts.values()], [*verdicts], Verdict.LEARNING)
