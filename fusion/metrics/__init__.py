"""The figures by which matchers and fusions are judged, with their intervals."""
