import numpy as np
import pytest

from multibio.datasets import InputError, Sample, SampleError
from multibio.matchers.soft.classifier import HEAD, Classifier, head_of

MARKS = {"brow": np.s_[8:12], "eyes": np.s_[18:22], "chin": np.s_[34:38]}


def heads(people, strength, seed=0, photos=1):
    """Stand-ins for heads: a pattern for each person, and a darker band whose place is their class."""
    rng = np.random.default_rng(seed)
    labels = np.resize(list(MARKS), people)
    patterns = rng.normal(128, 20, (people, *HEAD.size))
    for pattern, label in zip(patterns, labels, strict=True):
        pattern[MARKS[label]] -= strength
    owners = np.repeat(np.arange(people), photos)
    pictures = patterns[owners] + rng.normal(0, 2, (len(owners), *HEAD.size))
    return list(pictures.astype(np.float32)), labels[owners].tolist(), owners.astype(str).tolist()


@pytest.fixture(scope="module")
def unsure():
    return Classifier.train("mark", *heads(150, strength=4.5), reject=0.25)


def test_clear_classes_are_learnt_whatever_the_exposure():
    classifier = Classifier.train("mark", *heads(30, strength=30), reject=0)
    pictures, labels, _ = heads(30, strength=30, seed=1)
    assert [classifier.classify(picture / 2 + 10).label for picture in pictures] == labels


def test_rejection_takes_its_share_and_the_card_holds_for_new_people(unsure):
    pictures, labels, _ = heads(600, strength=4.5, seed=1)
    verdicts = [unsure.classify(picture) for picture in pictures]
    right = [found == label for (found, _), label in zip(verdicts, labels, strict=True) if found]
    assert 1 - len(right) / len(labels) == pytest.approx(0.25, abs=0.1)
    assert np.mean(right) == pytest.approx(unsure.card.accuracy_of_rest, abs=0.12)
    assert 0.6 < np.mean([confidence for found, confidence in verdicts if found]) < np.mean(right) + 0.05
    assert unsure.card.accuracy_of_rest > unsure.card.accuracy > unsure.card.commonest + 0.15


def test_knowing_the_people_is_not_taken_for_knowing_the_class():
    card = Classifier.train("mark", *heads(45, strength=0, photos=4)).card
    assert card.accuracy < card.commonest + 0.2


def test_a_saved_classifier_gives_the_same_verdicts(unsure):
    copy, pictures = Classifier.from_bytes(unsure.to_bytes()), heads(9, strength=4.5, seed=2)[0]
    assert copy.card == unsure.card
    assert [*map(copy.classify, pictures)] == [*map(unsure.classify, pictures)]


def test_a_damaged_file_is_refused(unsure):
    not_numbers = Classifier(unsure.card, unsure.weights * np.nan).to_bytes()
    for content in (b"", b"subject,glasses\n", unsure.to_bytes()[:-8], not_numbers):
        with pytest.raises(InputError, match="not a classifier"):
            Classifier.from_bytes(content)


@pytest.mark.parametrize(
    ("people", "reject", "cause"),
    [(1, 0.2, "2 to 50 classes"), (8, 0.2, "chin has 2 people"), (9, 20, "a share from 0 to under 1")],
)
def test_training_that_cannot_work_is_refused(people, reject, cause):
    with pytest.raises(InputError, match=cause):
        Classifier.train("mark", *heads(people, strength=30, photos=3), reject=reject)


def test_a_head_is_cut_only_from_a_face(synthetic):
    assert head_of(synthetic("face", 1)[0]).shape == HEAD.size
    with pytest.raises(SampleError):
        head_of(Sample(synthetic("fingerprint", 1)[0].source, "face"))
