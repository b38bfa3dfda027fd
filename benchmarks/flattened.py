"""The Sens-BERT paper's baselines: linear regression and a random forest on a flattened window."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from gateway.core.arrays import Bools, Floats, Tensor
from trainer.data.colocation import Colocation
from trainer.examples import gather
from trainer.windows import walk

WINDOW = 128
TREES = 30


@dataclass(frozen=True)
class Flattened:
    """One sensor's windows, standardised on its training rows, so that a model can be carried to another sensor."""

    colocation: Colocation
    train: Bools
    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, colocation: Colocation, train: Bools) -> Self:
        """Measure the scaling."""
        known = colocation.table.loc[train, list(colocation.inputs)]
        return cls(colocation, train, known.mean().to_numpy(), known.std().replace(0, 1).to_numpy())

    def fit(self, kind: str, seed: int) -> Any:
        """Train `linear` or `forest` on the sample of windows that every family gets."""
        examples = gather(self.colocation, self.train, step=self.colocation.step, window=WINDOW, seed=seed)
        forest = RandomForestRegressor(TREES, min_samples_leaf=3, max_features="sqrt", random_state=seed)
        return (forest if kind == "forest" else LinearRegression()).fit(self._flat(examples.means), examples.reference)

    def predict(self, model: Any, test: Bools) -> Floats:
        """Return a value for each test row."""
        source = self.colocation
        chunks = walk(source.table, source.inputs, test, step=source.step, window=WINDOW)
        return np.concatenate([model.predict(self._flat(windows.means)) for _, windows in chunks]).clip(0)

    def _flat(self, means: Tensor) -> Floats:
        """Fill each gap from the next newer step, or else with the mean."""
        scaled: Floats = (means - self.centre) / self.scale
        for step in reversed(range(WINDOW - 1)):
            np.copyto(scaled[:, step], scaled[:, step + 1], where=np.isnan(scaled[:, step]))
        return np.nan_to_num(scaled).reshape(len(scaled), -1)
