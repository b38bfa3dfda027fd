"""Prometheus metrics, read at scrape time."""
