"""The random forest that both papers compare with. It cannot be exported."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

from sklearn.ensemble import RandomForestRegressor

from trainer.models.family import Family, Head, Lesson
from trainer.models.ranges import Count, Lookback


class Forest(Family):
    """As the field uses it: on the newest reading, or on a flattened window, and without the straight line."""

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "max_depth": (5, 10, 20, None),
        "max_leaf_nodes": (25, 100, 500, None),
        "num_trees": (50, 100, 300),
    }

    kind: Literal["forest"] = "forest"
    lookback: Lookback = 1
    patched: bool = False
    linear_path: bool = False
    num_trees: Count = 100
    max_depth: Count | None = None
    max_leaf_nodes: Count | None = None

    def fit(self, lesson: Lesson) -> Head:
        """Grow the trees."""
        count, width = lesson.shape
        forest = RandomForestRegressor(
            self.num_trees,
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=3,
            max_features=max(width, round((count * width) ** 0.5)),
            random_state=lesson.seed,
        ).fit(lesson.patches.reshape(-1, count * width), lesson.target)
        return lambda patches: forest.predict(patches.reshape(-1, count * width))[:, None]
