"""The calibration logic. Values in, values out: no sockets, files, threads or clock."""
