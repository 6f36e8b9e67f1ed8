"""The local page on which a person puts an inspection right."""
