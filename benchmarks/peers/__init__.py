"""The alternatives that the gateway is measured against."""
