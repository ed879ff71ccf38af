"""Which real pictures the ear's finder is fitted on, and which are kept to judge it."""

from dataclasses import replace

from multibio.datasets import Sample
from scripts.harness.picture_trials import scenes, spread
from scripts.harness.protocols import load_set

People = dict[str, list[Sample]]

FITTED_JUNK = [
    ("face", "yaleb"),
    ("face", "fgnet"),
    ("face", "mfr2"),
    ("hand", "hands11k"),
    ("fingerprint", "fvc2000-db2"),
    ("fingerprint", "fvc2002-db1"),
]
UNSEEN_JUNK = [
    ("face", "lfw"),
    ("face", "orl"),
    ("face", "bollywood"),
    ("hand", "dorsal"),
    ("hand", "silhouettes"),
    ("fingerprint", "fvc2004-db1"),
    ("fingerprint", "fvc2004-db3"),
    ("fingerprint", "socofing"),
]

WHOLE_EARS = {
    "006/06": (0.74, 0.52), "018/06": (0.67, 0.49), "020/05": (0.65, 0.54), "020/06": (0.56, 0.39),
    "026/05": (0.84, 0.35), "026/06": (0.68, 0.55), "028/05": (0.60, 0.73), "028/06": (0.80, 0.72),
    "030/05": (0.88, 0.20), "048/06": (0.26, 0.43), "062/06": (0.38, 0.44), "072/05": (0.30, 0.70),
    "072/06": (0.72, 0.59), "086/05": (0.71, 0.50), "086/06": (0.21, 0.48),
}  # fmt: skip
"""The unseen profiles that show a whole ear, and its middle in shares of the picture. Model-labelled."""


def profiles() -> People:
    """CFP's side views of whole heads, offered as ears. In some, hair or a hat hides the ear."""
    return {
        person: [replace(sample, modality="ear") for sample in own if "profile" in sample.name]
        for person, own in load_set("face", "cfp").items()
    }


def heads() -> list[tuple[Sample, tuple[float, float]]]:
    """The profiles of ``WHOLE_EARS``, each with its ear's middle."""
    named = {sample.name.split("-")[0]: sample for own in profiles().values() for sample in own}
    return [(named[name], middle) for name, middle in WHOLE_EARS.items()]


def junk(count: int) -> People:
    """Up to so many real pictures of each kind that is no ear and that no fit has seen, offered as ears."""
    others = {
        name: [replace(sample, modality="ear") for sample in spread(modality, name, count)]
        for modality, name in UNSEEN_JUNK
    }
    return others | {"scenes": scenes("ear")[:count]}


def fitted_half(people: People) -> People:
    return dict(list(people.items())[::2])


def unseen_half(people: People) -> People:
    return dict(list(people.items())[1::2])
