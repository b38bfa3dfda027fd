"""The device families that `format:` can name."""

from gateway.formats.family import Family

FAMILIES = {
    "json": Family(device=("device",), time=("time",), free_names=True, keeps_unknown=True, signed=True),
}
