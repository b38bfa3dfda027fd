"""The calibrated message: one for each reading of the signal."""

from math import isnan

import numpy as np
import orjson

from gateway.core.aqi import aqi
from gateway.core.entries import Results
from gateway.core.pipeline import Pipeline
from gateway.core.quality import words

Message = tuple[str, bytes, int, bool]
"""Topic, payload, QoS and retain flag."""

_UTC = orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z


def payload_of(document: object) -> bytes:
    """Return JSON that can wait in a queue. orjson's own result keeps a buffer of 4 kB, however short it is."""
    return memoryview(orjson.dumps(document, option=_UTC)).tobytes()


def value_payloads(results: Results, pipeline: Pipeline) -> dict[int, bytes]:
    """Build a payload for each row that has a value."""
    rows = np.flatnonzero(~np.isnan(results.value))
    unit, model = pipeline.manifest.target.unit, pipeline.manifest.model_id
    times = (results.times[rows] * 1e6).round().astype("datetime64[us]")
    others = results.value, results.lower, results.upper, results.raw, results.flags
    columns = [times.tolist(), *(column[rows].tolist() for column in others)]
    documents = [
        {
            "time": time,
            "value": value,
            "lower": lower,
            "upper": upper,
            "raw": raw,
            "unit": unit,
            "quality": words(flags),
            "model": model,
        }
        for time, value, lower, upper, raw, flags in zip(*columns, strict=True)
    ]
    if pipeline.has_aqi:
        nowcasts = results.nowcast[rows]
        for document, nowcast, index in zip(documents, nowcasts.tolist(), aqi(nowcasts).tolist(), strict=True):
            document["nowcast"], document["aqi"] = (None, None) if isnan(index) else (nowcast, int(index))
    return dict(zip(rows.tolist(), map(payload_of, documents), strict=True))
