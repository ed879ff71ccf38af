"""The protocols, data sets and tools that the scripts and the tests share."""
