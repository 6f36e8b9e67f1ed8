"""An inspection: what was found, its store in the results folder, and one run over many inputs."""
