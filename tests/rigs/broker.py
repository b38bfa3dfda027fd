"""A private Mosquitto, and a client that plays the devices and the subscribers."""

import getpass
import json
import subprocess

import paho.mqtt.client as mqtt

from tests.rigs.programs import eventually, free_port, is_listening, require

ROOMY = "max_queued_messages 1000000\nmax_inflight_messages 1000\nset_tcp_nodelay true\n"


class Mosquitto:
    def __init__(self, folder, settings=ROOMY, program=None):
        self.folder, self.settings, self.port = folder, settings, free_port()
        self._program, self._process, self._clients = program or require("mosquitto", "mosquitto"), None, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.stop()

    def start(self):
        head = f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n"
        anonymous = "" if "allow_anonymous" in self.settings else "allow_anonymous true\n"
        (self.folder / "mosquitto.conf").write_text(head + anonymous + self.settings)
        with (self.folder / "mosquitto.log").open("a") as log:
            self._process = subprocess.Popen([self._program, "-c", "mosquitto.conf"], cwd=self.folder, stderr=log)
        eventually(lambda: is_listening(self.port), explain=(self.folder / "mosquitto.log").read_text)
        return self

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def client(self, *filters, prepare=None):
        self._clients.append(Client(self.port, filters, prepare))
        return self._clients[-1]


class Client:
    """Collects messages. Its session is durable, so it misses nothing while a persistent broker restarts."""

    def __init__(self, port, filters, prepare=None):
        self.messages, subscribed = [], []
        self.paho = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, f"test-{id(self)}", clean_session=False)
        self.paho.on_message = lambda _client, _data, message: self.messages.append(message)
        self.paho.on_connect = lambda client, *_: client.subscribe([(topic, 1) for topic in filters or ["nothing"]])
        self.paho.on_subscribe = lambda *_: subscribed.append(True)
        self.paho.max_inflight_messages = 200
        self.paho.reconnect_delay_set(0.1, 0.1)
        if prepare:
            prepare(self.paho)
        self.paho.connect("127.0.0.1", port)
        self.paho.loop_start()
        eventually(lambda: subscribed)

    def send(self, topic, payload, retain=False):
        self.send_all([(topic, payload)], retain)

    def send_all(self, messages, retain=False):
        """Publish at QoS 1, and return once the broker has them all."""
        eventually(self.paho.is_connected)
        for topic, payload in messages:
            sent = self.paho.publish(topic, json.dumps(payload) if isinstance(payload, dict) else payload, 1, retain)
        sent.wait_for_publish(60)

    def payloads(self, topic):
        return [message.payload for message in self.messages if message.topic == topic]

    def values(self, prefix="calibrated/"):
        """The calibrated messages so far, each with its `topic`."""
        found = [message for message in self.messages if message.topic.startswith(prefix) and message.payload]
        return [json.loads(message.payload) | {"topic": message.topic} for message in found]

    def await_values(self, count, prefix="calibrated/"):
        eventually(lambda: len(self.values(prefix)) >= count, explain=lambda: f"{len(self.values(prefix))} of {count}")
        return self.values(prefix)

    def close(self):
        self.paho.disconnect()
        self.paho.loop_stop()
