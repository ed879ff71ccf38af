"""Soft traits from pictures: height from a fixed camera, and classes of faces that the user trains."""
