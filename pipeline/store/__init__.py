"""Where a gallery's bytes are kept. Nothing here knows what they mean: that is for ``records``."""
