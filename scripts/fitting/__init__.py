"""The fitting of every calibration and array that ships."""
