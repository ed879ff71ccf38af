"""``evaluate`` in the library, on synthetic vectors and on the public score files."""

import json
from html.parser import HTMLParser

import numpy as np
import pytest

from multibio.datasets import InputError, Sample
from multibio.datasets.tables.table import write_table
from multibio.fusion import METHODS
from multibio.pipeline import Gallery
from multibio.pipeline.evaluation import evaluate
from multibio.pipeline.evaluation.split import split_people
from scripts.benchmarks import fusion as benchmark_fusion

# EER, genuine accepts at 0.1% and 0.01% false accepts, and rank 1, as scikit-learn's roc_curve gives them.
PUBLIC = {
    "bssr1.csv.gz": {
        "face_c": (4.45, 83.95, 74.27, 88.39),
        "face_g": (5.80, 77.76, 68.28, 85.69),
        "finger_left": (8.51, 83.17, 76.98, 85.88),
        "finger_right": (5.04, 89.94, 85.30, 93.04),
    },
    "latent.csv.gz": {"matcher_1": (32.94, 17.65, 10.59, 24.71), "matcher_2": (30.59, 15.29, 9.41, 23.53)},
}
# Genuine and impostor scores, and the EER.
FORMATS = {
    "bob/two-column.txt": (451, 495, 6.24),
    "bob/four-column.txt": (390, 520, 6.70),
    "bob/five-column.txt": (390, 520, 6.70),
    "bob/open-set.txt": (7, 20, 0),
    "bob/with-attacks.csv": (5000, 5000, 2.14),
    "pyeer/genuine.txt": (180, 3619, 4.45),
    "pyeer/histogram-genuine.txt": (2786, 66633, 11.71),
}


@pytest.fixture
def people(vectors):
    """``people()`` gives twelve people with four samples of each of two weak traits."""

    def make(count=12, traits=("vector", "second"), noise=1.8):
        made = {f"p{person}": [] for person in range(count)}
        for seed, trait in enumerate(traits):
            for number in range(4):
                captured = vectors.captures(vectors.identities(count, seed), 10 * seed + number, noise)
                for (name, samples), vector in zip(made.items(), captured, strict=True):
                    samples.append(Sample(vector, trait, f"{name}/{trait}/{number}"))
        return made

    return make


def test_half_is_enrolled_and_the_rest_meets_everyone(people):
    found = evaluate(people())
    assert [system.name for system in found.systems] == ["second", "vector", "llr"]
    assert {(s.verification.genuine, s.verification.impostor) for s in found.systems} == {(24, 24 * 11)}
    assert found["llr"].verification.min_cllr < min(s.verification.min_cllr for s in found.singles)
    assert evaluate(people(), enroll=1)["vector"].verification.genuine == 36


def test_scores_are_those_of_a_gallery(people, tmp_path):
    everyone = people(traits=["vector"])
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({name: samples[:2] for name, samples in everyone.items()})
    worst = evaluate(everyone)["vector"].highest_impostor[0]
    [probe] = [sample for samples in everyone.values() for sample in samples if sample.name == worst.probe]
    assert gallery.verify(probe, claim=worst.reference).score == pytest.approx(worst.score)


def test_a_sample_under_the_wrong_name_is_the_worst_error(people):
    everyone = people(traits=["vector"], noise=0.5)
    everyone["p0"].append(everyone["p5"].pop())
    system = evaluate(everyone, enroll=2)["vector"]
    worst = system.lowest_genuine[0], system.highest_impostor[0]
    assert [(one.probe, one.reference) for one in worst] == [("p5/vector/3", "p0"), ("p5/vector/3", "p5")]


def test_failures_are_counted_apart_and_missed_in_searches(people):
    everyone = people(traits=["vector"], noise=0.5)
    for length, (name, number) in enumerate([("p0", 0), ("p0", 1), ("p1", 0), ("p2", 3)], 1):
        everyone[name][number] = Sample(np.zeros(length), "vector", f"{name}/blank{number}")
    found = evaluate(everyone)
    enrol, acquire = found.failures["vector"].to_enrol, found.failures["vector"].to_acquire
    assert (enrol.errors, enrol.trials, acquire.errors, acquire.trials) == (1, 12, 1, 24)
    figures = found["vector"].verification
    assert (figures.genuine, figures.missing_genuine, figures.eer.value) == (21, 3, 0)
    assert found["vector"].identification.rank1.value == pytest.approx(21 / 24)
    assert len(found.skipped) == 4


@pytest.mark.parametrize("traits", [["vector"], ["vector", "second"]])
def test_the_written_scores_give_the_same_figures(people, tmp_path, traits):
    everyone = people(traits=traits)
    everyone["p1"][3] = Sample(np.zeros(1), "vector", "p1/blank")  # fails
    del everyone["p2"][4:], everyone["p3"][4:]  # never had the second trait
    del everyone["p4"][-2:]  # runs out of it
    first = evaluate(everyone, method=["llr", "sum"])
    with (tmp_path / "scores.csv").open("w", newline="") as file:
        write_table(file, *first.experiment.table())
    again = evaluate(tmp_path / "scores.csv", method=["llr", "sum"])
    assert first["vector"].verification.missing_genuine == 1
    figures = [
        [(s["verification"], s["identification"]) for s in e.to_dict()["systems"]] for e in (first, again)
    ]
    assert figures[0] == figures[1]


def test_a_copy_does_not_meet_itself(people):
    everyone = people(traits=["vector"])
    everyone["p0"].append(Sample(everyone["p0"][0].source, "vector", "again"))
    found = evaluate(everyone)
    assert found["vector"].verification.genuine == 24
    assert [tuple(one) for one in found.skipped] == [("again", "a copy of p0/vector/0")]


def test_one_sample_given_twice_is_a_copy():
    sample = Sample(np.ones(3), "vector", "twice")
    split = split_people({"ada": [sample, sample]})
    assert (len(split.probes), len(split.copies)) == (0, 1)


def test_one_rate_needs_no_list(people):
    [point] = evaluate(people(traits=["vector"]), fmr=0.05)["vector"].verification.at_fmr
    assert point.target == 0.05


def test_every_method_is_ranked(people):
    found = evaluate(people(), method="all", fmr=[0.05])
    assert {system.name for system in found.ranking} == {*METHODS, "concat"}
    errors = [system.verification.at_fmr[0].fnmr.value for system in found.ranking]
    assert errors == sorted(errors)
    assert found["concat"].verification.eer.value < found["vector"].verification.eer.value
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["ranking"][0] == found.ranking[0].title


def test_each_method_meets_each_normalisation(people):
    found = evaluate(people(), method=["sum", "max"], normalize="tanh,mad")
    assert [s.title for s in found.fusions] == ["sum (tanh)", "sum (mad)", "max (tanh)", "max (mad)"]


def test_notes_say_what_cannot_be_measured(people):
    everyone = {name: samples[:5] for name, samples in people().items()}
    notes = " ".join(evaluate(everyone).notes)
    assert "second cannot be evaluated: nobody has 2 different samples" in notes
    assert "takes 300 impostor comparisons, and there are 264" in notes


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (1, {}, "at least two"),
        (4, {"enroll": 4}, "nobody has 5 different samples"),
        (4, {"enroll": 0}, "from 1"),
        (4, {"fmr": [5]}, "fmr"),
        (4, {"method": "best"}, "choose from llr"),
    ],
)
def test_a_wrong_call_names_the_cause(people, count, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(people(count), **options)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_stands_alone_and_keeps_names_as_text(people):
    name = "=1+1 <u>$x</u> &amp;"
    everyone = {f"{name} {person}": samples for person, samples in people().items()}
    everyone[f"{name} p0"].append(Sample(np.zeros(1), "vector", name))
    page = Page(evaluate(everyone, method=["llr", "sum"]).to_html())
    assert {"ROC", "DET", "CMC", "Open set", "Fusion methods", "fused by llr", name} <= set(page.texts)
    assert any(text.startswith(f"{name} p") for text in page.texts)
    assert page.tags.count("svg") == 4 + 3
    assert not {"u", "script", "link", "img"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)


@pytest.mark.parametrize("name", PUBLIC)
def test_the_public_sets_give_their_known_figures(data, name):
    found = evaluate(data / "scores" / name, fmr=[0.001, 0.0001])
    for matcher, expected in PUBLIC[name].items():
        figures, searched = found[matcher].verification, found[matcher].identification
        shares = [figures.eer.value, *(1 - p.fnmr.value for p in figures.at_fmr), searched.rank1.value]
        assert tuple(round(100 * share, 2) for share in shares) == expected


@pytest.mark.parametrize("name", FORMATS)
def test_files_of_bob_and_pyeer_give_their_known_figures(data, name):
    [system] = evaluate(data / "scores/formats" / name).systems
    figures = system.verification
    assert (figures.genuine, figures.impostor, round(100 * figures.eer.value, 2)) == FORMATS[name]
    assert (system.attacks or {}).get("count") == (5000 if "attacks" in name else None)


def test_the_default_fusion_of_the_nist_scores(data):
    columns, comparisons = benchmark_fusion.bssr1()
    halves = list(benchmark_fusion.half_splits(comparisons, 10))
    for subset, least in zip(benchmark_fusion.SUBSETS, (98.8, 94.9), strict=True):
        scores = np.stack([columns[name] for name in subset], axis=1)
        assert benchmark_fusion.method_accepts("llr", scores, comparisons, halves).mean() >= least
