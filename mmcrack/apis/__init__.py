"""Training, testing and complexity. Importing any of them fills the registries."""

import mmcrack.register  # noqa: F401
