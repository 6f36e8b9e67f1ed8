"""`mmcrack prepare`: from a folder of annotations to a checked data set."""
