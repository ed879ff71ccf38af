"""Soft traits from pictures: height from a fixed camera, and classes of faces that the user trains."""

MODALITY = "face"
"""That of the photos from which they are measured."""
