"""Tell the user which stage a long job has reached."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, float], None]
"""Takes the stage that begins, and the share of the job that is done."""


def unseen(_stage: str, _done: float) -> None:
    """Show nothing."""


def between(progress: Progress, start: float, end: float) -> Progress:
    """Let a part of the job fill its own stretch of the bar."""
    return lambda stage, done: progress(stage, start + done * (end - start))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show a bar on a terminal, and nothing in a log."""
    from rich import get_console, progress

    columns = progress.SpinnerColumn(), progress.BarColumn(), progress.TimeElapsedColumn(), "{task.description}"
    with progress.Progress(*columns, transient=True, disable=not get_console().is_terminal) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)
