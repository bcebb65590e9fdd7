"""The parts of a `Result` that come from the layers above the core."""


class ResultServices:
    """Implements `annotrust.core.result.Services`."""
