"""What `mmcrack predict` and `mmcrack measure` do: from many inputs to one output folder."""
