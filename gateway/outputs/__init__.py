"""Results -> the MQTT messages that the gateway publishes. As pure as the core."""
