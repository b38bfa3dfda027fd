"""Bytes written to the card by 500 devices at one reading a minute, in real time.

FOLDER should be on a file system that nothing else writes to: its block device's own counter is read, so that the
figure includes the journal. An hour holds exactly one snapshot of the state.
"""

import os
from pathlib import Path

import click

from benchmarks.bench import BUNDLE, open_bench
from benchmarks.traffic import names
from gateway.core.readings import DAY

DEVICES = 500
SECTOR_BYTES = 512


def bytes_written(folder: Path) -> int:
    """Return how much was ever written to the device that holds a folder."""
    os.sync()
    device = folder.stat().st_dev
    return SECTOR_BYTES * int(Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat").read_text().split()[6])


def bytes_written_by(pid: int) -> int:
    """Return what a process has written, less what it deleted again while that was still in the system's cache."""
    counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return int(counts["write_bytes"]) - int(counts["cancelled_write_bytes"])


@click.command(help=__doc__)
@click.argument("bundle", type=BUNDLE)
@click.argument("folder", type=BUNDLE)
@click.option("--hours", default=1.0, show_default=True)
def main(bundle: Path, folder: Path, hours: float) -> None:
    """Print megabytes a day."""
    with open_bench(bundle, state_dir=folder / "state") as bench, bench.running() as process:
        bench.traffic.fill_windows(names(DEVICES), days=4)
        bench.traffic.trickle(names(DEVICES), DEVICES / 60, 30)

        def counters() -> tuple[float, ...]:
            return bytes_written(folder), bytes_written_by(process.pid), bench.gateway.metric("history_size_bytes")

        before = counters()
        bench.traffic.trickle(names(DEVICES), DEVICES / 60, hours * 3600)
        device, own, kept = (
            (end - start) / 1e6 * DAY / (hours * 3600) for start, end in zip(before, counters(), strict=True)
        )
        print(f"MB a day: {device:.0f} reach the device, the gateway writes {own:.0f}, history grows by {kept:.0f}")


if __name__ == "__main__":
    main()
