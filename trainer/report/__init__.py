"""How well a calibration did: metrics, plots and the HTML report."""
