"""How much senders can make the gateway hold."""

MAX_PAYLOAD_BYTES = 512 << 10
MAX_TOPIC_LENGTH = 1024
MAX_DEPTH = 32
MAX_READINGS = 5000
MAX_KEYS = 512
"""In the object that holds a reading's values."""
MAX_FIELDS = 64
"""Kept from one reading. Those that the model or the config names are always kept."""
MAX_FIELD_LENGTH = 64
MAX_DEVICE_LENGTH = 128
MAX_PATH_LENGTH = 512
MAX_ROUTE_BYTES = 20 << 20
"""For remembering what each topic says."""
