"""Turn co-location data into bundles that the gateway serves."""
