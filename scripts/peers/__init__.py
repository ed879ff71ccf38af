"""The strongest other tools that run without a licence to ask for, each in the settings that suit it.

Each gives its scores for all pairs of some samples, as a square matrix for each setting, higher for more alike.
"""
