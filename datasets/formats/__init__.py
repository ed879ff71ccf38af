"""The readers of sound, pen data, minutiae records and WSQ. Images have `multibio.datasets.images`."""
