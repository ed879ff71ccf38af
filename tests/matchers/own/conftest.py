import os

# Those networks are downloaded, which no test may do: `python -m scripts.fixtures.other_networks FOLDER`.
collect_ignore = [] if os.environ.get("MULTIBIO_TEST_NETWORKS") else ["test_other_networks.py"]
