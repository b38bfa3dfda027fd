"""A hand-written gateway: the same model on the last readings, with no time windows, drift, history or durability.

Usage: script.py PORT BUNDLE. It imports nothing of Calibrair, so that its memory is its own.
"""

import json
import sys
from collections import deque
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from prometheus_client import Counter, Gauge


def serve(port: int, bundle: Path) -> None:
    """Calibrate each message as it comes."""
    manifest = json.loads((bundle / "manifest.json").read_text())
    names, length, target = [given["name"] for given in manifest["inputs"]], manifest["window"], manifest["target"]
    centre, scale = np.array([(given["centre"], given["scale"]) for given in manifest["inputs"]], np.float32).T
    model = Interpreter(str(bundle / "model.tflite"), num_threads=1)
    model.allocate_tensors()
    entrance, outlet = model.get_input_details()[0]["index"], model.get_output_details()[0]["index"]
    seen, latest = Counter("seen", "", ["device"]), Gauge("latest", "", ["device"])
    recent: dict[str, deque[list[float]]] = {}
    client = Client(CallbackAPIVersion.VERSION2, "script", clean_session=False)

    def calibrate(_client: Client, _data: object, message: MQTTMessage) -> None:
        device, fields = message.topic.removeprefix("air/"), json.loads(message.payload)
        rows = recent.setdefault(device, deque(maxlen=length))
        rows.append([fields[name] for name in names])
        tensor = np.zeros((1, 2, length, len(names)), np.float32)
        tensor[0, 0, -len(rows) :], tensor[0, 1, -len(rows) :] = (np.array(rows, np.float32) - centre) / scale, 1
        model.set_tensor(entrance, tensor)
        model.invoke()
        value = float(model.get_tensor(outlet)[0, 0]) * target["scale"] + target["centre"]
        seen.labels(device).inc()
        latest.labels(device).set(value)
        client.publish(f"calibrated/air/{device}", json.dumps({"time": fields["time"], "value": value}), 1)

    client.on_message = calibrate
    client.connect("127.0.0.1", port)
    client.subscribe("air/+", 1)
    client.loop_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]), Path(sys.argv[2]))
