"""The state directory as the daemon uses it. A disk that fails is reported, and never stops calibration."""

import fcntl
import logging
import os
import sqlite3
import time
import zipfile
import zlib
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from gateway.config import Retention
from gateway.core.devices import valued_in
from gateway.core.entries import Entry, Results
from gateway.core.errors import UserError
from gateway.core.readings import DAY, HOUR
from gateway.core.state import Snapshot
from gateway.fleet import BATCH_ROWS, Fleet
from gateway.health import Health
from gateway.store.history import HISTORY_FILE, Block, BlockBuilder, History, Part
from gateway.store.identity import Identity
from gateway.store.snapshot import SNAPSHOT_FILE, StateCopy, open_snapshot

log = logging.getLogger(__name__)

MAX_HELD_BYTES = 16 << 20
"""How much compressed history waits in memory for the disk to recover."""
RETRY_SECONDS = 10
SNAPSHOT_SECONDS = 6 * HOUR
SNAPSHOT_ROWS_PER_DEVICE = 60
MIN_SNAPSHOT_ROWS = 10_000
MAX_REPLAY_ROWS = 200_000
"""How much history stands in for a lost snapshot."""

_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, NotImplementedError, RuntimeError)


class Store:
    """State at any commit is the last snapshot plus the history written after it."""

    def __init__(self, folder: Path, retention: Retention, health: Health) -> None:
        self.retention = retention
        self._folder, self._health = folder, health
        self._recorded: dict[str, BlockBuilder] = {}
        self._held: deque[Block] = deque()
        self._covered = 0
        """The last block that the snapshot covers."""
        self._rows_since_snapshot = self._blocks_since_pruning = self._bytes_since_pruning = 0
        self._snapshot_at = self._pruned_at = time.monotonic()
        self._saver = ThreadPoolExecutor(1)
        self._saving: Future[None] | None = None
        self._history: History | None = None
        self._retry_at = 0.0
        self._lock: int | None = None
        self._open()

    def restore(self, fleets: Collection[Fleet]) -> dict[str, list[str]]:
        """Bring new fleets to where the last commit left them. Return the devices of types no longer served."""
        path, pending, retired = self._folder / SNAPSHOT_FILE, list(fleets), {}
        with self._guard(SNAPSHOT_FILE, _DAMAGE), suppress(FileNotFoundError), open_snapshot(path) as (covered, saved):
            self._covered = covered
            for fleet in [fleet for fleet in fleets if fleet.name in saved]:
                self.hand_over(fleet, saved[fleet.name], covered)
                pending.remove(fleet)
            retired = {name: valued_in(saved[name]) for name in saved.keys() - {f.name for f in fleets if f.pipeline}}
        for fleet in pending:
            self.hand_over(fleet, None)
        return retired

    def hand_over(self, fleet: Fleet, snapshot: Snapshot | None, covered: int | None = None) -> None:
        """Fill a fleet from a snapshot and from history. By default the snapshot is taken to cover all history."""
        refill = snapshot is not None and not fleet.restore(snapshot)
        if history := self._history:
            with self._guard(HISTORY_FILE):
                covered = 0 if snapshot is None else history.last_id if covered is None else covered
                read = partial(history.read, fleet.name, fleet.measure)
                if refill:
                    for entries in _batches(read(history.last_before(fleet.window_start), covered)):
                        fleet.refill(entries)
                most = max(MAX_REPLAY_ROWS, 2 * SNAPSHOT_ROWS_PER_DEVICE * len(fleet.devices.slots))
                for entries in _batches(read(history.last_beyond(most, covered))):
                    fleet.catch_up(entries)
                    self._rows_since_snapshot += len(entries)

    def record(self, fleet: Fleet, results: Results) -> None:
        """Keep results for the next commit."""
        if fleet.name not in self._recorded:
            self._recorded[fleet.name] = BlockBuilder(fleet.measure.unit)
        self._recorded[fleet.name].add(results)

    def commit(self, now: float) -> None:
        """Write what was recorded. If the disk fails it is held in memory, as far as there is room."""
        for sensor, builder in self._recorded.items():
            if builder.rows:
                self._held.append(builder.finish(sensor, now))
                self._rows_since_snapshot += builder.rows
        self._recorded.clear()
        if self._held and self._history is None and time.monotonic() >= self._retry_at:
            self._open()
        if self._held and self._history:
            with self._guard(HISTORY_FILE):
                self._history.append(self._held, after=self._covered)
                self._blocks_since_pruning += len(self._held)
                self._bytes_since_pruning += sum(len(block.data) for block in self._held)
                self._held.clear()
                self._prune(self._history, now)
        excess = sum(len(block.data) for block in self._held) - MAX_HELD_BYTES
        while excess > 0:
            block = self._held.popleft()
            excess -= len(block.data)
            self._health.store_dropped += block.rows

    def snapshot_if_due(self, fleets: Collection[Fleet]) -> None:
        """Save state often enough for a quick start, and rarely enough for an SD card. Call right after `commit`."""
        if self._saving and not self._saving.done():
            return
        self._await_snapshot()
        devices = sum(len(fleet.devices.slots) for fleet in fleets)
        many = self._rows_since_snapshot >= max(MIN_SNAPSHOT_ROWS, SNAPSHOT_ROWS_PER_DEVICE * devices)
        if many or (self._rows_since_snapshot and time.monotonic() - self._snapshot_at > SNAPSHOT_SECONDS):
            self.snapshot(fleets)

    def snapshot(self, fleets: Collection[Fleet]) -> None:
        """Copy state, and save it in the background, so that no reading waits for that. Call right after `commit`."""
        self._await_snapshot()
        if self._held:  # state is ahead of history, and those blocks would be counted twice after a restart
            return
        self._rows_since_snapshot, self._snapshot_at = 0, time.monotonic()
        self._covered = max(self._covered, self._history.last_id if self._history else 0)
        try:
            copy = StateCopy(
                self._folder / SNAPSHOT_FILE, self._covered, {each.name: each.snapshot() for each in fleets}
            )
        except OSError as error:
            self._failed(SNAPSHOT_FILE, error)
        else:
            self._saving = self._saver.submit(copy.save)

    def remember(self, identity: Identity) -> None:
        """Save the broker session's identity. Failing costs at worst an unused subscription."""
        with suppress(OSError):
            identity.save(self._folder)

    def check_for_damaged_files(self) -> None:
        """Count the files that were set aside and that the operator has yet to look at."""
        with suppress(OSError):
            self._health.damaged_files = sum(1 for _ in self._folder.glob("*.damaged"))

    def close(self, now: float, fleets: Collection[Fleet]) -> None:
        """Write everything, and release the directory."""
        self._retry_at = 0
        self.commit(now)
        if self._rows_since_snapshot:
            self.snapshot(fleets)
        self._await_snapshot()
        self._saver.shutdown()
        self._disconnect()
        if self._lock is not None:
            os.close(self._lock)

    def _await_snapshot(self) -> None:
        saving, self._saving = self._saving, None
        if saving:
            with self._guard(SNAPSHOT_FILE):
                saving.result()

    def _open(self) -> None:
        for _ in range(2):  # once more after a damaged file has been set aside
            if self._history is None:
                with self._guard(HISTORY_FILE):
                    self._claim_folder()
                    self._history = History(self._folder / HISTORY_FILE)
                    self._health.history_bytes = self._history.size()

    def _claim_folder(self) -> None:
        if self._lock is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self._folder, os.O_RDONLY)
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"state_dir: another gateway is using {self._folder}; give each its own") from None

    def _prune(self, history: History, now: float) -> None:
        max_bytes = int(self.retention.max_megabytes * 1e6)
        self._health.history_bytes = history.size()
        if time.monotonic() - self._pruned_at > HOUR or self._bytes_since_pruning > max_bytes / 100:
            # Expiry is paced by what was written, so that a clock that jumps years ahead cannot wipe the history.
            history.prune(now - self.retention.days * DAY, 4 * self._blocks_since_pruning, int(0.95 * max_bytes))
            self._pruned_at, self._blocks_since_pruning, self._bytes_since_pruning = time.monotonic(), 0, 0

    @contextmanager
    def _guard(self, name: str, damage: tuple[type[Exception], ...] = ()) -> Iterator[None]:
        """Turn a failure of this file into a warning and a metric."""
        failures: tuple[type[Exception], ...] = (OSError, sqlite3.Error, *damage)
        try:
            yield
        except failures as error:
            self._failed(name, error, damaged=isinstance(error, damage) or _is_corruption(error))
        else:
            self._health.store_failing.discard(name)

    def _failed(self, name: str, error: Exception, *, damaged: bool = False) -> None:
        self._health.store_errors += 1
        self._health.store_failing.add(name)
        if name == HISTORY_FILE:
            self._disconnect()
        if damaged:
            self._set_aside(name, error)
        else:
            message = "cannot use %s (%s); calibration goes on, but free some space or check the disk"
            self._health.warn(log, name, message, self._folder / name, getattr(error, "strerror", None) or error)

    def _disconnect(self) -> None:
        if self._history:
            with suppress(sqlite3.Error):
                self._history.close()
        self._history, self._retry_at = None, time.monotonic() + RETRY_SECONDS

    def _set_aside(self, name: str, error: Exception) -> None:
        path = self._folder / name
        kept = path.with_name(f"{name}.{time.time_ns()}.damaged")
        with suppress(OSError):
            path.rename(kept)
            self._health.store_failing.discard(name)
            self._retry_at = 0
            path.with_name(f"{name}-wal").rename(f"{kept}-wal")
        self._health.warn(log, f"damaged {name}", "%s is damaged (%s); it is kept as %s", path, error, kept.name)
        self.check_for_damaged_files()


def _is_corruption(error: Exception) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))


def _batches(parts: Iterable[Part]) -> Iterator[list[Entry]]:
    entries: list[Entry] = []
    for part in parts:
        entries += part.entries
        while len(entries) >= BATCH_ROWS:
            yield entries[:BATCH_ROWS]
            del entries[:BATCH_ROWS]
    if entries:
        yield entries
