"""The published fusion methods. ``multibio.fusion.make_method`` gives any of them by name."""
