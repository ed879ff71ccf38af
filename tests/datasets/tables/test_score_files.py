import numpy as np
import pytest

from multibio.datasets import InputError
from multibio.datasets.tables.scores import lists_samples, read_score_pair, read_scores

OURS = "probe,reference,genuine,face,finger\na2,a1,1,0.9,40\na2,b1,0,0.2,\nb2,a1,0,0.1,3\nb2,b1,1,0.8,NA\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="scores.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        OURS,
        "Scores of May\n\n" + OURS.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        OURS.replace(",1,", ",TRUE,").replace(",0,", ",FALSE,"),
        OURS.replace(",1,", ",1.0,")
        .replace(",0,", ",-1,")
        .replace("probe,reference,genuine", "Query,Gallery,Label"),
        "".join(f"{index},{line}\n" for index, line in zip(["", *"0123"], OURS.splitlines(), strict=True)),
        OURS.replace("\n", ",a remark\n"),
    ],
)
def test_our_csv_however_it_was_saved(saved, text):
    file = read_scores(saved(text))
    assert file.matchers == ["face", "finger"]
    np.testing.assert_array_equal(file.scores, [[0.9, 40], [0.2, np.nan], [0.1, 3], [0.8, np.nan]])
    assert file.genuine.tolist() == [True, False, False, True]
    assert file.probe.each().tolist() == ["a2", "a2", "b2", "b2"]
    assert file.people.tolist() == [[0, 0, 1, 1], [0, 1, 0, 1]]


def test_names_on_both_sides_are_other_people_if_the_labels_say_so(saved):
    file = read_scores(saved("probe,reference,genuine,s\n1,1,0,0\n1,2,1,5\n2,1,1,5\n2,2,0,0\n"))
    assert (file.people[0] == file.people[1]).tolist() == file.genuine.tolist()


def test_columns_are_chosen_by_name_and_labels_may_be_unknown(saved):
    file = read_scores(saved(OURS.replace(",1,", ",?,")), ["Finger", "face"], labelled=False)
    assert (file.matchers, file.scores[0].tolist(), file.genuine) == (["finger", "face"], [40, 0.9], None)


def trials(**extra):
    """300 comparisons, the genuine ones first, by a weak matcher and one of whole numbers, and more columns."""
    random = np.random.default_rng(0)
    probe, reference = np.array(sorted(np.ndindex(30, 10), key=lambda pair: pair[0] // 3 != pair[1])).T
    genuine = (probe // 3 == reference).astype(int)
    columns = {"probe": probe, "reference": reference + 100, "genuine": genuine}
    columns |= {"weak": random.normal(genuine), "right_index": random.poisson(8 + 20 * genuine)}
    columns |= {name: make(columns, random) for name, make in extra.items()}
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)])


ROWS = np.arange(300)
NOT_SCORES = {
    "row number": lambda c, random: ROWS + 1,
    "shuffled row number": lambda c, random: random.permutation(ROWS),
    "number within a class": lambda c, random: np.where(c["genuine"], ROWS, ROWS - 30),
    "clock": lambda c, random: 1_700_000_000 + np.cumsum(random.integers(2, 90, 300)),
    "fold in blocks": lambda c, random: ROWS // 30,
    "fold in turn": lambda c, random: ROWS % 7,
    "random id": lambda c, random: random.integers(10**8, size=300),
    "label": lambda c, random: 1 - c["genuine"],
    "smoothed label": lambda c, random: 0.1 + 0.8 * c["genuine"],
    "kind of trial": lambda c, random: np.where(c["genuine"], 0, random.integers(1, 3, 300)),
    "flag": lambda c, random: c["genuine"] | random.integers(2, size=300),
    "of the probe": lambda c, random: random.normal(size=30)[c["probe"]],
    "of the reference": lambda c, random: random.normal(size=110)[c["reference"]],
    "constant": lambda c, random: np.full(300, 0.4),
    "names, some of digits": lambda c, random: np.where(ROWS % 9, "a.png", "7"),
}


@pytest.mark.parametrize("kind", NOT_SCORES)
def test_a_column_that_is_no_score_is_told_by_its_values(saved, kind):
    file = read_scores(saved(trials(x=NOT_SCORES[kind])))
    assert file.matchers == ["weak", "right_index"]
    assert [note.partition(":")[0] for note in file.notes] == ["Left out the column x"]


@pytest.mark.parametrize(
    "name", ["fold", "Pair", "pairID", "subject_1", "rank", "age gap", "probe_blur", "time_ms"]
)
def test_a_column_that_is_no_score_is_told_by_its_name(saved, name):
    path = saved(f"genuine,{name},face\n1,7,0.9\n0,2,0.1\n")
    assert read_scores(path).matchers == ["face"]
    assert read_scores(path, [name]).matchers == [name]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("voice_id", lambda c, random: random.normal(c["genuine"])),
        ("useless", lambda c, random: random.normal(size=300)),
        ("perfect", lambda c, random: random.poisson(5 + 200 * c["genuine"])),
        ("examiner", lambda c, random: np.clip(np.rint(random.normal(3 * c["genuine"] - 1)), -3, 3)),
        ("pair_score", lambda c, random: c["genuine"]),
        ("face_calibrated", lambda c, random: random.normal(c["genuine"])),
    ],
)
def test_unusual_matchers_are_kept(saved, name, make):
    assert read_scores(saved(trials(**{name: make}))).matchers == ["weak", "right_index", name]


def test_quality_is_not_a_matcher(saved):
    file = read_scores(saved("genuine,face,face_quality,quality_ear,ear\n1,7,0.5,1,8\n"))
    assert (file.matchers, file.quality.tolist()) == (["face", "ear"], [[0.5, 1]])


@pytest.mark.parametrize(
    "text",
    [
        "1 2.5\n-1 nan\n-1 0.5\n",
        "7 7 x 2.5\n8 7 x nan\n7 8 y 0.5\n",
        "7 m 7 x 2.5\n8 n 7 x nan\n7 m 8 y 0.5\n",
        "probe_subject_id,probe_key,bio_ref_subject_id,bio_ref_age,score\n7,x,7,1,2.5\n7,x,8,2,nan\n8,y,7,1,0.5\n",
    ],
)
def test_the_layouts_of_bob(saved, text):
    file = read_scores(saved(text))
    np.testing.assert_array_equal(file.scores, [[2.5], [np.nan], [0.5]])
    assert file.genuine.tolist() == [True, False, False]


def test_either_file_of_pyeer_finds_the_other(saved):
    paths = saved("a b 9\na c 8\n", "run_genuine.txt"), saved("1\n2\n3\n", "run_impostor.txt")
    for file in (read_scores(paths[1]), read_score_pair(*paths), read_score_pair(*paths[::-1])):
        assert (file.scores.ravel().tolist(), file.genuine.sum()) == ([9, 8, 1, 2, 3], 2)


def test_a_histogram_counts_each_score(saved):
    file = read_score_pair(saved("5\n", "g.txt"), saved("2\n0\n1\n", "i.txt"), histogram=True)
    assert file.scores.ravel().tolist() == [5, 0, 0, 2]
    for counts, cause in [("1\n0.5\n", "line 2: a histogram has a count"), ("1e12\n", "limit")]:
        with pytest.raises(InputError, match=cause):
            read_score_pair(saved("5\n", "g.txt"), saved(counts, "i.txt"), histogram=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OURS.splitlines()[0], "has no rows"),
        (OURS.replace("b2,a1,0", "b2,a1,2"), "line 4: '2' in column genuine is neither"),
        (OURS.replace("0.8", "failed"), "line 5: 'failed' in column face is not a number"),
        (OURS.replace("b2,a1", ",a1"), "line 4: column probe is empty"),
        ("probe,reference,genuine\na,b,0\n", "no column of scores"),
        ("probe,reference,face\na,b,0.5\n", "no column 'genuine'"),
        ("0.5\n0.7\n", "give the genuine file and then the impostor file"),
        ("1,0.5,0.7\n0,0.1,0.2\n", "has no header"),
    ],
)
def test_a_bad_file_names_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_scores(saved(text)).labels()


def test_a_manifest_is_told_from_scores(saved):
    assert lists_samples(saved("subject,modality,path\na,face,1.png\n"))
    assert not lists_samples(saved(OURS))
    assert not lists_samples(saved("file,genuine,face\n1.png,1,0.5\n"))
