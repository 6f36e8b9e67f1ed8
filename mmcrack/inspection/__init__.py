"""Running an inspection over many inputs, and storing what it finds in the results folder."""
