"""Real samples as other cameras, sensors, lines and files would give them."""
