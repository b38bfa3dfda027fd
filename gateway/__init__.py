"""Serve calibration models: MQTT readings in, calibrated values and metrics out."""
