"""Give each device's rows their reference, and check the clocks on the way."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import numpy as np

from gateway.core.errors import UserError
from gateway.core.readings import DAY, HOUR
from gateway.core.spelling import counted, duration
from gateway.formats.names import WEATHER
from trainer.data.ledger import Ledger, listed
from trainer.data.readings.tracks import Track, cadence, gaps_of, regularity
from trainer.data.reference.alignment import COMPLETENESS, Series, coarsened, paired
from trainer.data.reference.clock import Finding, compare_clocks
from trainer.data.settings import Training
from trainer.data.text.times import MICROS

MAX_CLOCKS = 50
"""How many devices' clocks are checked."""

_REFERENCE = "reference"


def already_paired(tracks: Mapping[str, Track], signal: str, training: Training) -> bool:
    """Tell a reference that stands in each reading's row from one that has rows and a cadence of its own."""
    if {"stamp", "shift", "period"} & training.reference.given.keys():
        return False
    readings, references, both = np.sum(
        [
            (own.sum(), other.sum(), (own & other).sum())
            for own, other in ((track.has(signal), track.has(_REFERENCE)) for track in tracks.values())
        ],
        axis=0,
    )
    if both > 0.6 * max(readings, references):
        return True
    own, other = (gaps_of(track.times[track.has(name)] for track in tracks.values()) for name in (signal, _REFERENCE))
    period = cadence(other)
    steady = period is not None and period != cadence(own) and regularity(other, period) >= 0.5
    return bool(both > 0.6 * min(readings, references)) and not steady


class Pairing:
    """Joins devices to their references."""

    def __init__(self, training: Training, signal: str, sensor_cadence: float, ledger: Ledger) -> None:
        self._training, self._signal, self._cadence, self._ledger = training, signal, sensor_cadence, ledger
        self._findings: dict[str, Finding] = {}
        self._checked = self._incomplete = 0
        self.period = sensor_cadence
        """Of the reference, in seconds."""
        self.clock: str | None = None
        self.clock_offset: float | None = None

    def keep(self, tracks: Mapping[str, Track]) -> None:
        """Take rows as the user has paired them, and only compare the clocks."""
        for name, track in tracks.items():
            own, reference = self._series(track), track.only(_REFERENCE)
            self._compare(name, track, own, Series(reference.times, reference.values[_REFERENCE], own.period))
        self._report(stop=False)

    def join(self, tracks: Mapping[str, Track], references: Mapping[str, Track]) -> None:
        """Fill in each track's reference. Devices at one site share theirs."""
        settings, sites = self._training.reference, {site: _steady_cadence(site) for site in references.values()}
        overall = cadence(gaps_of(site.times for site in sites)) or self._cadence
        spacing = max(overall, *(own or 0 for own in sites.values()))
        if not settings.period and spacing > max(DAY, self._cadence):
            raise UserError(
                f"the reference has a value every {duration(spacing)}; "
                f"say how long each was sampled for in {settings.cure('period')}, such as 24h"
            )
        self.period = max(settings.period or spacing, self._training.step or 0)
        series = {site: self._intervals(site, own or overall) for site, own in sites.items()}
        for name, track in tracks.items():
            track.values[_REFERENCE] = np.full(len(track), np.nan)
            if name in references:
                own, reference = self._series(track), series[references[name]]
                self._compare(name, track, own, reference)
                track.values[_REFERENCE], incomplete = paired(track.times, own, reference)
                self._incomplete += incomplete
        if self._incomplete:
            self._ledger.remark(
                f"Gave no reference to {counted(self._incomplete, 'interval')} "
                f"less than {COMPLETENESS:.0%} complete, counting each device's apart."
            )
        self._report(stop=bool(settings.data) and self._training.clock == "check")
        if not any((track.has(_REFERENCE) & track.has(self._signal)).any() for track in tracks.values()):
            raise UserError(
                f"no interval has both a reference and {COMPLETENESS:.0%} of the sensor's readings: the sensor covers "
                f"{_span(tracks)} and the reference {_span(references)}; check the files and their date orders"
            )

    def require_zones(self, sensor: Ledger) -> None:
        """Stop where only one side's zone is known, and the data cannot show whether UTC is right for the other."""
        training, confirmed = self._training, self.clock_offset is not None and self.period <= HOUR
        one_sided = training.reference.data and sensor.assumed_utc != self._ledger.assumed_utc
        if one_sided and not confirmed and training.clock == "check":
            whose, files = ("sensor", training) if sensor.assumed_utc else ("reference", training.reference)
            raise UserError(
                f"the {whose}'s times carry no offset, and the data does not show their zone; "
                f"set {files.cure('timezone')} to UTC, a name like Europe/Berlin or an offset like UTC-5"
            )

    def _series(self, track: Track) -> Series:
        readings = track.only(self._signal)
        return Series(
            readings.times, readings.values[self._signal], cadence(gaps_of([readings.times])) or self._cadence
        )

    def _intervals(self, track: Track, spacing: float) -> Series:
        """Turn a reference's rows into intervals of `period`, each under the time of its start."""
        settings, training = self._training.reference, self._training
        own_files = bool(settings.data)
        stamp = settings.stamp if own_files or "stamp" in settings.given else training.stamp
        length = min(spacing, settings.period or spacing)
        track = track.shifted(settings.shift + (0 if own_files else training.shift) - length * (stamp == "end"))
        series = Series(track.times, track.values[_REFERENCE], length)
        if self.period > length:
            series, incomplete = coarsened(series, self.period)
            self._incomplete += incomplete
        return series

    def _compare(self, device: str, track: Track, signal: Series, reference: Series) -> None:
        self._checked += 1
        if self._checked <= MAX_CLOCKS:
            findings = (compare_clocks(witness, reference) for witness in self._witnesses(track, signal))
            if finding := next(filter(None, findings), None):
                self._findings[device] = finding

    def _witnesses(self, track: Track, signal: Series) -> Iterator[Series]:
        """Yield the signal, then the signal less other inputs: an electrode says little without its auxiliary one."""
        yield signal
        for name in [name for name in track.values if name not in (self._signal, _REFERENCE, *WEATHER)][:3]:
            difference = track.values[self._signal] - track.values[name]
            known = ~np.isnan(difference)
            yield Series(track.times[known], difference[known], signal.period)

    def _report(self, *, stop: bool) -> None:
        wrong = {device: finding for device, finding in self._findings.items() if finding.offset}
        if not wrong:
            verdict = (
                "show no offset" if self._findings else "could not be compared: the data is too short or too unlike"
            )
            self._conclude(f"The clocks of sensor and reference {verdict}.", 0 if self._findings else None)
            return
        finding = max(wrong.values(), key=lambda finding: finding.best - finding.as_given)
        spell = f" from about {' to '.join(map(_date, finding.spell))}" if finding.spell else ""
        text = (
            f"reference's times seem {duration(abs(finding.offset))} {'later' if finding.offset > 0 else 'earlier'} "
            f"than those of {listed(wrong)}{spell} (their changes correlate {finding.best:.2f} with that offset, and "
            f"{finding.as_given:.2f} without). {self._cure(finding, everyone=len(wrong) > len(self._findings) / 2)}"
        )
        if stop:
            raise UserError(f"the {text} To train on the times as they are, set `clock: accept` (--clock accept).")
        self._conclude(f"Clock offset: the {text} The times were used as given.", float(finding.offset))

    def _conclude(self, sentence: str, offset: float | None) -> None:
        self.clock, self.clock_offset = sentence, offset
        self._ledger.remark(sentence)

    def _cure(self, finding: Finding, *, everyone: bool) -> str:
        training, settings = self._training, self._training.reference
        zones = training.cure("timezone") + (f" or {settings.cure('timezone')}" if settings.data else "")
        if not everyone:
            return "The other devices agree with it, so correct these devices' times, or list the others in `devices`."
        if finding.spell:
            return f"If one clock follows daylight saving, set {zones} to its zone, such as Europe/Berlin."
        shift = f"{settings.cure('shift')} to {duration(settings.shift - finding.offset or 0)}"
        if finding.offset == self.period and settings.stamp == "start":
            return f"If they mark the end of each interval, set {settings.cure('stamp')} to end; otherwise set {shift}."
        return f"Set {shift}" + (f", or correct {zones}." if settings.data else ".")


def _steady_cadence(track: Track) -> float | None:
    """Return a cadence only if many gaps agree on it, which those of a few stray values do not."""
    gaps = gaps_of([track.times])
    found = cadence(gaps)
    return found if found and len(gaps) >= 10 and regularity(gaps, found) >= 0.5 else None


def _date(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"


def _span(tracks: Mapping[str, Track]) -> str:
    ends = [time / MICROS for track in tracks.values() if len(track) for time in track.times[[0, -1]]]
    return f"{_date(min(ends))} to {_date(max(ends))}"
