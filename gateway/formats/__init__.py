"""Payload bytes to readings, without sockets, files or a clock. `presets` lists the device families."""
