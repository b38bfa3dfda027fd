"""Small real bundles of every kind, each trained once per session on the same simulated co-location."""

from functools import cache

import pytest

QUICK = {
    "cnn": {"rounds": 3},
    "gbr": {"rounds": 6},
    "mlp": {"rounds": 3},
    "lstm": {"rounds": 2, "units": [8]},
    "sens-bert": {"rounds": 2, "pretraining_rounds": 1},
}
WINDOW = 8


@cache
def simulated(**simulation):
    """By default three devices, `pm25`, `temperature` and `humidity`, every ten minutes for eight days."""
    from trainer.data.loading import load
    from trainer.data.settings import Training

    return load(Training(simulate={"days": 8, **simulation}))


@cache
def outcome_of(kind):
    from trainer.recipe import Recipe
    from trainer.training import train

    window = None if kind == "linear" else WINDOW
    return train(simulated(), Recipe(kind=kind, settings=QUICK.get(kind, {}), window=window, quantization="float32"))


@pytest.fixture(scope="session")
def bundle_of(tmp_path_factory):
    """`bundle_of("cnn")` is a bundle's folder, which all tests share: copy it before changing it."""
    from trainer.bundles import write_bundle

    @cache
    def folder_of(kind):
        folder = tmp_path_factory.mktemp(kind)
        write_bundle(folder, outcome_of(kind).package.files)
        return folder

    return folder_of
