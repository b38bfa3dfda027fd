"""Co-locations whose scores a test can work out by hand, and a report taken apart as a browser would."""

import base64
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd

START = pd.Timestamp("2026-03-01", tz="UTC")


def readings(errors, *, count=240, every="1h", start=START):
    """The reference swings about 20. Each `pm25` is off it by `errors[device]`, a number or a function of it."""
    reference = 20 + 10 * np.sin(np.arange(count) / 17) + 3 * np.sin(np.arange(count) ** 2)
    parts = [
        pd.DataFrame(
            {
                "time": pd.date_range(start, periods=count, freq=every),
                "device": device,
                "pm25": reference + (error(reference) if callable(error) else error),
                "temperature": 15 + np.arange(count) % 7,
                "humidity": 30 + np.arange(count) % 60,
                "reference": reference,
            }
        )
        for device, error in errors.items()
    ]
    return pd.concat(parts).sort_values("time", kind="stable", ignore_index=True).astype({"device": "category"})


class Report(HTMLParser):
    """`figures` is the JSON, `text` what a reader sees, and `plots` the text in each plot, which must be valid SVG."""

    def __init__(self, page):
        super().__init__()
        self.figures = json.loads(page.with_suffix(".json").read_bytes())
        self.tags, self.addresses, self.plots, self._words, self._figure = [], [], {}, [], None
        self.feed(page.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.append(tag)
        self.addresses += [attributes[key] for key in ("src", "href") if key in attributes]
        if tag in ("td", "th"):
            self._words.append(" ")
        if tag == "figure":
            self._figure = attributes["id"]
        if tag == "img" and self._figure:
            drawing = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            self.plots[self._figure] = " ".join(drawing.itertext())

    def handle_data(self, data):
        if self.tags[-1:] != ["style"]:
            self._words.append(data)
