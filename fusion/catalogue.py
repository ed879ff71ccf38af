"""The names of the fusion methods and normalisations, and what each needs."""

from typing import NamedTuple

from multibio.fusion.errors import FusionError


class Entry(NamedTuple):
    """What is known of a method without importing it.

    Attributes:
        home: ``module:Class`` under ``multibio.fusion.methods``.
        level: What it combines, in the field's terms.
        normalize: Its normalisation, unless the caller names another.
        needs: What it takes beside scores: the ``probe`` or the ``reference`` of each row, or ``quality``.
    """

    home: str
    level: str
    normalize: str = "none"
    needs: tuple[str, ...] = ()


DEFAULT_METHOD = "llr"

METHODS = {
    "llr": Entry("likelihood:CalibratedRatio", "density"),
    "gmm-joint": Entry("mixtures:JointMixtures", "density"),
    "gmm-product": Entry("mixtures:MarginalMixtures", "density"),
    "sum": Entry("rules:Sum", "rule", "minmax"),
    "weighted-sum": Entry("rules:WeightedSum", "rule", "zscore"),
    "eer-weighted": Entry("rules:EerWeighted", "rule", "minmax"),
    "product": Entry("rules:Product", "rule", "minmax"),
    "max": Entry("rules:Max", "rule", "zscore"),
    "min": Entry("rules:Min", "rule", "zscore"),
    "median": Entry("rules:Median", "rule", "zscore"),
    "person-weighted": Entry("personal:PersonWeights", "rule", "zscore", ("reference",)),
    "person-threshold": Entry("personal:PersonThresholds", "rule", "zscore", ("reference",)),
    "logistic": Entry("classifiers:Logistic", "classifier"),
    "svm": Entry("classifiers:LinearSvm", "classifier"),
    "lda": Entry("classifiers:Discriminant", "classifier"),
    "knn": Entry("classifiers:Neighbours", "classifier"),
    "tree": Entry("classifiers:Tree", "classifier"),
    "mlp": Entry("classifiers:Perceptron", "classifier"),
    "highest-rank": Entry("ranks:HighestRank", "rank", needs=("probe",)),
    "borda": Entry("ranks:Borda", "rank", needs=("probe",)),
    "borda-logistic": Entry("ranks:LogisticBorda", "rank", needs=("probe",)),
    "quality-borda": Entry("quality:QualityBorda", "rank", needs=("probe", "quality")),
    "best-quality": Entry("quality:BestQuality", "decision", "zscore", ("quality",)),
    "and": Entry("votes:And", "decision"),
    "or": Entry("votes:Or", "decision"),
    "majority": Entry("votes:Majority", "decision"),
    "weighted-vote": Entry("votes:WeightedVote", "decision"),
    "bks": Entry("votes:BehaviourKnowledge", "decision"),
    "dempster-shafer": Entry("votes:DempsterShafer", "decision"),
}

NORMALIZATIONS = ("none", "minmax", "decimal", "zscore", "mad", "sigmoid", "tanh", "biweight", "qq", "parzen")


def check_names(method: str, normalize: str | None = None) -> None:
    """Raise ``FusionError``, with the choices, for a name that is not known."""
    if method not in METHODS:
        raise FusionError(f"unknown fusion method {method!r}; choose from {', '.join(METHODS)}")
    if normalize is not None and normalize not in NORMALIZATIONS:
        raise FusionError(f"unknown normalisation {normalize!r}; choose from {', '.join(NORMALIZATIONS)}")
