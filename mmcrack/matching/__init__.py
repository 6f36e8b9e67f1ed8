"""Finding the same crack in two views, or on two visits."""
