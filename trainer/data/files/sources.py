"""From the files, folders and globs that a user names to the sheets in them."""

import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import click

from gateway.core.errors import UserError
from trainer.data.files import parquet, workbook
from trainer.data.files.delimited import open_delimited
from trainer.data.files.long import pivoted
from trainer.data.files.publishers import publisher_of
from trainer.data.files.sheet import Sheet
from trainer.data.files.twins import with_means
from trainer.data.ledger import Ledger, listed
from trainer.data.settings import DEVICE, SITE, Files
from trainer.data.text.headers import wildcards

MAX_FILES = 50_000

Settings = TypeVar("Settings", bound=Files)

_IN_FOLDERS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", *workbook.SUFFIXES, *parquet.SUFFIXES)


class Source(NamedTuple):
    """A sheet, and where it came from."""

    sheet: Sheet
    path: Path
    device: str | None
    """What stood for `{device}` or `{site}` in the path."""


def open_sources(files: Files) -> list[Source]:
    """Open every sheet of every file, each file once."""
    paths = {path.resolve(): (path, device) for given in files.data for path, device in _expand(given)}
    if len(paths) > MAX_FILES:
        raise UserError(f"{files.cure('data')} names more than {MAX_FILES:,} files; join them, or name fewer")
    return [
        Source(_laid_out(sheet, files), path, device) for path, device in paths.values() for sheet in _open(path, files)
    ]


def apart_from(reference: Files, sources: list[Source], files: Files, ledger: Ledger) -> list[Source]:
    """Pass over the reference's own files where the sensor's folder or glob has caught them too."""
    theirs = {path.resolve() for given in reference.data for path, _ in _expand(given)}
    caught = theirs - {given.resolve() for given in files.data}
    others = [source for source in sources if source.path.resolve() not in caught]
    if files.sheet or reference.sheet or len(others) in (0, len(sources)):
        return sources
    names = {source.path.name: None for source in sources if source.path.resolve() in caught}
    ledger.remark(f"Took no readings from the reference's {listed(names)}.")
    return others


def as_published(files: Settings, sources: Sequence[Source]) -> Settings:
    """Take times as the ends of their intervals where the publisher means them so, unless `stamp` is set."""
    ending = all(source.sheet.publisher.stamps_end for source in sources)
    return files.replace(stamp="end") if ending and "stamp" not in files.given else files


def _laid_out(sheet: Sheet, files: Files) -> Sheet:
    """Give each thing that a sheet measures one column, which is known by its field."""
    publisher = publisher_of(sheet.headers)
    sheet = replace(sheet, publisher=publisher, headers=tuple(map(publisher.explained, sheet.headers)))
    return pivoted(with_means(sheet, files), files)


def _expand(given: Path) -> Iterator[tuple[Path, str | None]]:
    given = given.expanduser()
    pattern = str(given).replace(SITE, DEVICE)
    if given.is_file():
        found = [given]
    elif given.is_dir():
        found = [path for path in given.iterdir() if path.name.lower().endswith(_IN_FOLDERS)]
    elif given.exists():
        raise UserError(f"{given} is not a regular file; save the data in one")
    elif "*" in pattern or DEVICE in pattern:
        starred = glob.escape(pattern).replace("[*]", "*").replace(DEVICE, "*")
        found = [Path(name) for name in glob.glob(starred, recursive=True)]  # noqa: PTH207 - it may be absolute
    else:
        raise UserError(f"{given} does not exist; check the path (in a config, it is relative to the config's folder)")

    found = [path for path in found if path == given or (path.is_file() and not path.name.startswith((".", "~$")))]
    if not found:
        raise UserError(f"{given} holds or matches no CSV, Excel or Parquet file; check the path")
    for path in sorted(found):
        named = re.fullmatch(wildcards(pattern.replace("**/", "*")), str(path)) if DEVICE in pattern else None
        yield path, named["device"] if named else None


def _open(path: Path, files: Files) -> list[Sheet]:
    if Path(readable := click.format_filename(path)).parts[-2:] != path.parts[-2:]:  # they may name its device
        raise UserError(f"{readable} has a name that is not UTF-8; rename it")
    if not path.stat().st_size:
        raise UserError(f"{path} is empty; export it again, or remove it")
    if path.suffix.lower() == ".zip":
        raise UserError(f"{path} is a ZIP archive; unpack it, and name the file or the folder that comes out")
    if path.suffix.lower() in workbook.SUFFIXES:
        return workbook.open_workbook(path, files.sheet)
    if path.suffix.lower() in parquet.SUFFIXES:
        return [parquet.open_parquet(path)]
    return [open_delimited(path, files.encoding)]
