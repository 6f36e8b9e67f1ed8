"""Overlays, tables, GeoJSON, video and the HTML report."""
