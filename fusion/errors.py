"""The error that unusable scores or settings give."""


class FusionError(ValueError):
    """The scores cannot be fused as asked. The message gives the cause."""
