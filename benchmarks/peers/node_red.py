"""A Node-RED flow that only relays: it parses each message and applies a fixed formula, with no model or window."""

import json
from pathlib import Path

_FORMULA = """
const [time, signal] = Object.values(msg.payload);
return {topic: "calibrated/" + msg.topic, payload: {time, value: 0.52 * signal + 1.4}};
"""


def command(program: Path, folder: Path, port: int) -> list[str]:
    """Write the flow and its settings, and return the command that runs them without the editor."""
    mqtt = {"z": "flow", "broker": "broker", "qos": "1"}
    nodes = [
        {"id": "flow", "type": "tab"},
        {"id": "broker", "type": "mqtt-broker", "broker": "127.0.0.1", "port": port, "protocolVersion": 4},
        {"id": "in", "type": "mqtt in", "topic": "air/+", "datatype": "json", "wires": [["formula"]], **mqtt},
        {"id": "formula", "type": "function", "z": "flow", "func": _FORMULA, "outputs": 1, "wires": [["out"]]},
        {"id": "out", "type": "mqtt out", "wires": [], **mqtt},
    ]
    settings = {"httpAdminRoot": False, "httpNodeRoot": False, "telemetry": {"enabled": False}}
    (folder / "flows.json").write_text(json.dumps(nodes))
    (folder / "settings.js").write_text(f"module.exports = {json.dumps(settings)}")
    return [str(program), "--userDir", str(folder), "--settings", str(folder / "settings.js"), "flows.json"]
