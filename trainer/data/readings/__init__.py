"""From sheets to each device's measurements in time order."""
