"""The demo from start to end."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from gateway.assembly import load_config
from gateway.metrics.server import fetch_status
from gateway.status import render
from trainer.bundles import write_bundle
from trainer.data.loading import load
from trainer.data.settings import Training
from trainer.demo import commentary, stage
from trainer.demo.week import play, simulate_week
from trainer.progress import progress_bar
from trainer.recipe import Recipe
from trainer.terminal import say, summarise
from trainer.training import train

COLOCATION = {"devices": 3, "days": 30, "step": "10min"}


def run_demo() -> None:
    """Train, serve and sum up, leaving no file or process behind."""
    with TemporaryDirectory(prefix="calibrair-demo-") as name:
        bundle = Path(name, "bundle")
        _train(bundle)
        with stage.broker() as port, stage.gateway(Path(name), bundle, port) as config:
            say("", commentary.INTRODUCTION)
            scenes = []
            for scene in play(simulate_week(), port):
                say(commentary.scene_line(scene))
                scenes.append(scene)
            say("", "$ gateway status", render(fetch_status(load_config(config).metrics)))
    say("", *commentary.conclusions(pd.concat(scenes)), "All of this was SIMULATED, and says nothing of real accuracy.")


def _train(bundle: Path) -> None:
    say("Training a 1DCNN on {days} SIMULATED days of {devices} sensors beside a reference.".format(**COLOCATION))
    with progress_bar() as progress:
        outcome = train(
            load(Training.read({"simulate": COLOCATION})),
            Recipe(kind="cnn", quantization="float32"),
            progress,
        )
    write_bundle(bundle, outcome.package.files)
    summarise(outcome)
