"""`trainer demo`: the whole product on simulated sensors."""

import click


@click.command()
def demo() -> None:
    """Train on simulated sensors, and serve them through an embedded broker and the real gateway."""
    from trainer.demo.script import run_demo

    run_demo()
