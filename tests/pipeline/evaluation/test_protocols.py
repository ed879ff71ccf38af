"""``evaluate`` on published lists, on other tools' scores, and on the output of our own verbs."""

import csv
import json
import shutil
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from multibio.fusion.rates import eer
from multibio.pipeline import InputError, compare, evaluate
from multibio.pipeline.engine import scorer

NAMES = ["Ann_Hand", "Bo_Little", "Cy", "Di", "Ed", "Flo"]


@pytest.fixture(scope="module")
def lfw(tmp_path_factory, faces):
    """A folder laid out as LFW is, with a list of three folds. One picture is blank."""
    root = tmp_path_factory.mktemp("protocol")
    for person, name in enumerate(NAMES, 1):
        (root / "lfw" / name).mkdir(parents=True)
        for number, content in enumerate(faces(person), 1):
            (root / "lfw" / name / f"{name}_{number:04d}.jpg").write_bytes(content)
    Image.new("L", (200, 200)).save(root / "lfw/Flo/Flo_0004.jpg")
    lines = ["3\t6"]
    for other in (2, 3, 4):
        lines += [f"{name}\t1\t{other}" for name in NAMES]
        lines += [f"{name}\t1\t{NAMES[at - other]}\t2" for at, name in enumerate(NAMES)]
    (root / "pairs.txt").write_text("\n".join(lines))
    return root


@pytest.fixture(scope="module")
def measured(lfw):
    return evaluate(lfw / "lfw", pairs=lfw / "pairs.txt", matcher="gabor")


@pytest.fixture
def saved(tmp_path):
    def save(name, *lines):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        return tmp_path / name

    return save


@pytest.fixture(scope="module")
def trials():
    """All pairs of twelve speakers' recordings. The first six speakers are far harder than the rest."""
    random, files = (
        np.random.default_rng(0),
        [(s, f"id{s:02d}/v{n}/001") for s in range(12) for n in range(4)],
    )
    return [
        (a, b, s == t, round(random.normal((s == t) * (1 if s < 6 else 6)), 5))
        for (s, a), (t, b) in combinations(files, 2)
    ]


@pytest.fixture
def kaldi(saved, trials):
    return saved(
        "scores", *(f"{a} {b} {score} {'target' if same else 'nontarget'}" for a, b, same, score in trials)
    )


def headline(found):
    [system] = found.systems
    figures = system.verification
    return figures.eer.value, figures.min_dcf[0].dcf.value, figures.missing_genuine, system.accuracy.value


def test_a_refused_picture_is_an_error_in_every_figure(measured):
    [face] = measured.systems
    assert [one.name for one in measured.skipped] == ["Flo/Flo_0004.jpg"]
    assert (measured.people, face.identification) == (6, None)
    assert face.accuracy.folds[2] <= 11 / 12
    assert face.verification.min_dcf[0].dcf.value >= 1 / 18
    assert face.verification.eer.value > 0
    assert measured.points("roc")[face.title].y.max() == pytest.approx(17 / 18)


@pytest.mark.parametrize("verb", ["compare", "evaluate"])
def test_what_a_verb_wrote_gives_the_same_figures(lfw, measured, cli, tmp_path, verb):
    out = tmp_path / "out.csv"
    assert (
        cli(verb, lfw / "lfw", "--pairs", lfw / "pairs.txt", "--matcher", "gabor", "--out", out).exit_code
        == 3
    )
    assert headline(evaluate(out, pairs=lfw / "pairs.txt")) == pytest.approx(headline(measured))
    assert headline(evaluate(out))[:3] == pytest.approx(headline(measured)[:3])


def test_a_matcher_needs_no_calibration_for_error_rates(lfw, monkeypatch):
    monkeypatch.setattr(
        scorer, "shipped_calibration", lambda matcher: scorer.Calibration({}, 0, 0, "nothing")
    )
    with pytest.raises(InputError, match="calibrat"):
        compare(lfw / "lfw", pairs=lfw / "pairs.txt", matcher="gabor")
    [face] = evaluate(lfw / "lfw", pairs=lfw / "pairs.txt", matcher="gabor").systems
    assert face.accuracy.value > 0.85
    assert face.highest_impostor[0].score <= 1 and not face.verification.as_asked
    enrolled, probes = ({name: [f"{name}_000{n}"] for name in NAMES[:3]} for n in (1, 2))
    found = evaluate(lfw / "lfw", "face", enroll_list=enrolled, probe_list=probes, matcher="gabor")
    assert found["face"].identification.rank1.value == 1
    assert "gabor has no calibration, so its figures are of raw scores." in found.notes


@pytest.mark.parametrize("form", ["{a} {b} {score}", "{score} {a} {b}", "{b}\t{a}\t{score}"])
def test_kaldi_scores_meet_their_trials_in_any_order(saved, trials, kaldi, form):
    listed = saved("trials", *(f"{same:d} {a}.wav {b}.wav" for a, b, same, _ in trials))
    rows = (form.format(a=a.replace("/", "-"), b=b.replace("/", "-"), score=s) for a, b, _, s in trials[::-1])
    found = evaluate(saved("plda", *rows), pairs=listed)
    expected = eer(*([score for _, _, same, score in trials if same == kind] for kind in (True, False)))
    assert (found.people, headline(found)[0]) == (12, expected)
    assert headline(found) == headline(evaluate(kaldi))


@pytest.mark.parametrize("form", ["{score} {word}", "{same:d} {a} {b} {score}", "{a} {b} {score} {same:d}"])
def test_scores_may_carry_their_labels(saved, trials, kaldi, form):
    rows = (
        form.format(a=a, b=b, same=g, score=s, word="target" if g else "nontarget") for a, b, g, s in trials
    )
    assert evaluate(saved("own", *rows))["score"].verification.eer.value == headline(evaluate(kaldi))[0]


def test_bobs_scores_of_0_and_1_are_no_labels(saved):
    rows = (f"{claim} {real} probe{real} {claim == real:d}" for claim in (1, 2, 3) for real in (1, 2, 3))
    figures = evaluate(saved("bob", *rows))["score"].verification
    assert (figures.genuine, figures.impostor, figures.eer.value) == (3, 6, 0)


def test_a_trial_without_a_score_is_a_failure(saved, trials):
    listed = saved("trials", *(f"{a} {b} {same:d}" for a, b, same, _ in trials))
    scores = saved("plda", *(f"{a} {b} {score}" for a, b, _, score in trials[2:]))
    found = evaluate(scores, pairs=listed)
    assert headline(found)[2] == 2
    assert "lacks 2 of the pairs, such as id00/v0/001 id00/v1/001" in " ".join(found.notes)
    with pytest.raises(InputError, match="give its list of trials"):
        evaluate(scores)


def test_scores_without_names_follow_the_lists_order(saved, trials, kaldi):
    listed = saved("trials", *(f"{a} {b} {same:d}" for a, b, same, _ in trials))
    scores = [str(score) for *_, score in trials]
    assert headline(evaluate(saved("answer.txt", *scores), pairs=listed)) == headline(evaluate(kaldi))
    with pytest.raises(InputError, match="as many pairs, in the same order"):
        evaluate(saved("answer.txt", *scores[1:]), pairs=listed)


def test_two_runs_in_one_file_are_refused_and_a_lists_own_repeats_are_not(saved, trials, kaldi):
    labels = [f"{a} {b} {same:d}" for a, b, same, _ in trials]
    old, new = ([f"{a} {b} {score + shift}" for a, b, _, score in trials] for shift in (0, 1))
    assert headline(evaluate(saved("s", *old, *old), pairs=saved("t", *labels))) == headline(evaluate(kaldi))
    with pytest.raises(InputError, match="gives id00/v0/001 id00/v1/001 two different scores"):
        evaluate(saved("s", *old, *new), pairs=saved("t", *labels))
    [scores] = evaluate(saved("s", *old, new[0]), pairs=saved("t", *labels, labels[0])).experiment.singles
    assert scores.scores[-1] - scores.scores[0] == pytest.approx(1)


def test_a_list_in_place_of_scores_is_named_as_one(lfw, saved, trials, kaldi, cli):
    listed = saved("trials", *(f"{a} {b} {'target' if same else 'nontarget'}" for a, b, same, _ in trials))
    for files in ([lfw / "pairs.txt"], [listed], [listed, kaldi]):
        assert f"{files[0]} is a list of pairs" in cli("evaluate", *files).stderr
    assert "each file by itself" in cli("evaluate", kaldi, kaldi, "--pairs", listed).stderr


def test_a_table_of_attributes_without_a_header_loses_nobody(saved, kaldi, cli, tmp_path):
    rows = [f"id{s:02d} {'fm'[s >= 6]}" for s in range(12)]
    groups = evaluate(kaldi, groups=saved("spk2gender", *rows), by="gender")["score"].groups
    assert [(one.attribute, one.value, one.people) for one in groups] == [("gender", v, 6) for v in "fm"]
    run = cli("evaluate", kaldi, "--groups", tmp_path / "spk2gender", "--report", tmp_path / "report.html")
    assert "gender: f" in run.stdout
    with pytest.raises(InputError, match="begins with id00; add a header"):
        evaluate(kaldi, groups=saved("sexes.txt", *rows))


def test_rates_by_group_share_one_threshold(saved, trials, kaldi):
    rows = (f"id{s:02d}\tname{s}\t{'fm'[s >= 6]}\tdev" for s in range(11))
    found = evaluate(kaldi, groups=saved("meta.csv", "VoxCeleb1 ID\tName\tGender\tSet", *rows), fmr=0.05)
    threshold = found["score"].verification.at_fmr[0].threshold
    for group, people in zip(found["score"].groups, (range(6), range(6, 11)), strict=True):
        own = [
            (same, score) for a, b, same, score in trials if int(a[2:4]) in people and int(b[2:4]) in people
        ]
        [point] = group.at_fmr
        assert (group.attribute, group.people) == ("Gender", len(people))
        assert point.fnmr.value == np.mean([score < threshold for same, score in own if same])
        assert point.fmr.value == np.mean([score >= threshold for same, score in own if not same])
    hard, easy = (group.at_fmr[0].fnmr for group in found["score"].groups)
    assert hard.low > easy.high
    assert "gives no Gender for 1 of the people, such as id11" in " ".join(found.notes)
    assert "Gender: f" in found.to_html()


@pytest.mark.parametrize(
    ("lines", "by", "cause"),
    [
        (["subject,sex", "nobody,f"], None, "no column that names these people, such as id00"),
        (["subject,sex", "id00,f"], "age", "has no column 'age'"),
        (["subject,sex", "id00,f", "id00,m"], "sex", "sex is both f and m for id00"),
    ],
)
def test_a_bad_table_of_attributes_names_the_cause(saved, kaldi, lines, by, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(kaldi, groups=saved("meta.csv", *lines), by=by)


def test_fixed_lists_enrol_and_probe_just_what_they_name(lfw, saved):
    enrolment = saved("enrol.csv", "subject,path", *(f"{name},{name}_0002" for name in NAMES[1:]))
    probes = saved(
        "probes.lst", *(f"{name}/{name}_000{n}.jpg" for name in NAMES for n in (3, 4)), "Cy/Cy_0002.jpg"
    )
    found = evaluate(lfw / "lfw", "face", enroll_list=enrolment, probe_list=probes, matcher="gabor")
    [face] = found.systems
    assert (
        "5 people were enrolled as listed, and compared with 12 probes, 2 of them of strangers"
        in found.protocol
    )
    assert [one.name for one in found.skipped] == ["Cy/Cy_0002.jpg", "Flo/Flo_0004.jpg"]
    assert (face.verification.genuine, face.verification.missing_genuine, face.verification.impostor) == (
        9,
        1,
        46,
    )
    assert face.identification.rank1.value == 0.9


def test_saved_scores_keep_a_strangers_probes_together(lfw, saved, cli, tmp_path):
    enrolment = saved("enrol.lst", *(f"{name}_0001 {name}" for name in NAMES[1:]))
    probes = saved("probes.lst", *(f"{name}_000{n} {name}" for name in NAMES for n in (2, 3)))
    lists = "--enroll-list", enrolment, "--probe-list", probes, "--out", tmp_path / "out.csv"
    groups = "--groups", saved("sex.csv", "subject,sex", *(f"{n},{'fm'[n > 'D']}" for n in NAMES)), "--json"
    first = cli("evaluate", lfw / "lfw", "--modality", "face", "--matcher", "gabor", *lists, *groups)
    for run in (first, cli("evaluate", tmp_path / "out.csv", *groups)):
        found = json.loads(run.stdout)
        assert (found["people"], [one["people"] for one in found["systems"][0]["groups"]]) == (6, [3, 3])


def test_short_candidate_lists_give_ranks_and_no_verification(saved):
    found = saved(
        "found.csv",
        "probe,rank,subject,score,decision,reason,face",
        *("ann/1.jpg,1,ann,9,match,,9", "ann/1.jpg,2,bob,1,no-match,,1"),
        *("bob/1.jpg,1,cy,5,match,,5", "bob/1.jpg,2,bob,4,no-match,,4"),
        *("cy/1.jpg,1,ann,2,no-match,low,2", "cy/1.jpg,2,bob,1,no-match,,1"),
        "cy/2.jpg,,,,error,no face,",
        *("di/1.jpg,1,ann,6,match,,6", "di/1.jpg,2,cy,1,no-match,,1"),
    )
    measured = evaluate(found)
    searches = measured["score"].identification
    assert measured["score"].verification is None
    assert searches.cmc == [1 / 4, 2 / 4]
    assert [rate.value for rate in vars(searches.decided).values()] == [3 / 4, 1 / 4, 1]
    assert measured.plots == ["cmc", "open-set", "scores"] and "Rank 2" in measured.to_html()
    everyone = saved("people.csv", "subject,path", *(f"{name},x.jpg" for name in ("ann", "bob", "cy", "di")))
    assert evaluate(found, enroll_list=everyone)["score"].identification.cmc == [1 / 5, 2 / 5]


@pytest.mark.parametrize("top", [1, 6])
def test_the_output_of_identify(gallery, folders, cli, saved, tmp_path, top):
    (probes := tmp_path / "probes").mkdir()
    for number, file in enumerate(sorted(folders.glob("probes/*/face/*"))):
        shutil.copy(file, probes / f"q{number}.jpg")
    truth = saved("truth.csv", "probe,subject", *(f"probes/q{n}.jpg,p{n + 1}" for n in range(7)))
    cli(
        "identify",
        gallery.path,
        probes,
        "--modality",
        "face",
        "--top",
        top,
        "--out",
        out := tmp_path / "f.csv",
    )
    run = cli("evaluate", out, "--probe-list", truth, "--gallery", gallery.path, "--json")
    [system] = json.loads(run.stdout)["systems"]
    assert (system["identification"]["mated"], system["identification"]["rank1"]["value"]) == (6, 1)
    assert system["identification"]["unmated"] == (1 if top == 1 else 7)
    assert (system["verification"] is None) == (top == 1)
    assert cli("evaluate", out, "--probe-list", truth, "--plot", tmp_path / "cmc.png").exit_code == 0


def test_the_librarys_results_need_no_file(lfw, measured, gallery, folders):
    compared = compare(lfw / "lfw", pairs=lfw / "pairs.txt", matcher="gabor")
    assert headline(evaluate(compared, pairs=lfw / "pairs.txt")) == pytest.approx(headline(measured))
    searches = evaluate(gallery.identify(folders / "probes", modality="face"), gallery=gallery)[
        "score"
    ].identification
    assert (searches.mated, searches.rank1.value, searches.decided.fpir.trials) == (6, 1, 1)
    with pytest.raises(InputError, match="nothing to evaluate"):
        evaluate([])


def test_plots_and_their_points(kaldi, cli, tmp_path):
    files = {"roc.pdf": b"%PDF", "my_det.svg": b"<svg", "all.png": b"PNG"}
    options = [word for name in files for word in ("--plot", tmp_path / name)]
    run = cli(
        "evaluate", kaldi, *options, "--points", tmp_path / "points.csv", "--p-target", 0.2, "--c-miss", 10
    )
    assert "minDCF, p=0.2" in run.stdout and "a miss costs 10" in run.stdout
    assert all(mark in (tmp_path / name).read_bytes()[:300] for name, mark in files.items())
    drawn = (tmp_path / "my_det.svg").read_text()
    assert "False non-match rate" in drawn and "Genuine accepts" not in drawn
    assert cli("evaluate", kaldi, "--plot", tmp_path / "all.png").exit_code == 0  # ours may be replaced
    rows = [
        row
        for row in csv.DictReader((tmp_path / "points.csv").read_text().splitlines())
        if row["plot"] == "det"
    ]
    assert [float(row["y"]) for row in rows] == evaluate(kaldi).points("det")["score"].y.tolist()


def test_a_plot_replaces_no_picture_and_has_a_known_format(kaldi, cli, tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "photo.png")
    assert "looks like a sample" in cli("evaluate", kaldi, "--plot", tmp_path / "photo.png").stderr
    assert "PDF, SVG or PNG" in cli("evaluate", kaldi, "--plot", tmp_path / "roc.jpg").stderr
    with pytest.raises(InputError, match="there is no plot 'cmc'"):
        evaluate(kaldi).plot("cmc")


def test_a_plot_that_pairs_cannot_give_is_refused_before_the_work(lfw, cli, tmp_path):
    run = cli("evaluate", lfw / "lfw", "--pairs", lfw / "pairs.txt", "--plot", tmp_path / "cmc.pdf")
    assert (run.exit_code, run.stdout, "needs searches" in run.stderr) == (2, "", True)


def test_a_rate_of_zero_is_drawn_at_a_tick_that_says_so(saved):
    rows = (f"{score} {'target' if score > 49 else 'nontarget'}" for score in np.arange(0.5, 100))
    [axes] = evaluate(saved("perfect", *rows)).plot("det").axes
    for axis, places in zip((axes.xaxis, axes.yaxis), axes.lines[0].get_data(), strict=True):
        assert (axis.get_ticklocs()[0], axis.get_ticklabels()[0].get_text()) == (places.min(), "0")
