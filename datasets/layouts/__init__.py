"""Folders and manifests to samples: whose each file is, and of which trait and unit."""
