"""Fault and drift detectors, one per file. Like `gateway.core`, they touch no socket, file or clock."""
