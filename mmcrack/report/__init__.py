"""Everything that is made from the store: overlays, tables, the page and the exports."""
