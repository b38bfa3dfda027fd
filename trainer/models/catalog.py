"""Every model family by name, and the candidates among which `auto` chooses."""

from collections.abc import Mapping
from typing import Any

from trainer.models.blend import Blend
from trainer.models.cnn import Cnn
from trainer.models.family import Family
from trainer.models.forest import Forest
from trainer.models.gbr import Boosting, Distilled
from trainer.models.kernel import Kernel
from trainer.models.linear import Linear
from trainer.models.lstm import Lstm
from trainer.models.mlp import Mlp
from trainer.models.published import Barkjohn, EpaSmoke, KappaKohler
from trainer.models.sens_bert import SensBert

EXPORTABLE = (Linear(), Kernel(), Cnn(), Distilled(), SensBert(), Mlp(), Lstm(), Barkjohn(), EpaSmoke(), KappaKohler())
FAMILIES: Mapping[str, Family] = {family.kind: family for family in (*EXPORTABLE, Forest(), Boosting())}

CANDIDATES: Mapping[str, Family] = {
    "kernel": Kernel(),
    "kernel with interactions": Kernel(interactions=2, curve=300, penalty=0.003),
    "kernel without drift": Kernel(drift=0, curve=150),
    "mlp": Mlp(),
    "gbr": Distilled(),
}


def restore(record: Any) -> Family:
    """Undo `Family.settings`."""
    if record["kind"] == "blend":
        return Blend.of([restore(member) for member in record["members"]], record["weights"])
    return FAMILIES[record["kind"]].replace(**record)
