import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.pen import read_trace
from multibio.datasets.formats.pen_formats import MAX_POINTS
from multibio.datasets.synthetic.signature import samples

STROKE = np.repeat([0, 1], 12)
X, Y = 3.0 * np.arange(24), np.arange(24.0) ** 2
MS = 10.0 * np.arange(24) + 200 * STROKE
PRESSURE = 100.0 + np.arange(24)
BUTTON = (np.arange(24) % 12 > 0).astype(int)
POINTS = np.column_stack([X, Y, MS, PRESSURE])
STROKES = [POINTS[:12].tolist(), POINTS[12:].tolist()]


def read(source):
    return read_trace(Sample(source.encode() if isinstance(source, str) else source, "signature"))


def table(header, *columns, between=","):
    return "\n".join([header, *(between.join(map(str, row)) for row in zip(*columns, strict=True))])


def objects(*keys):
    return [[dict(zip(keys, point, strict=True)) for point in stroke] for stroke in STROKES]


FORMS = {
    "svc": table("24", X, Y, MS + 31275775, BUTTON, X, X, PRESSURE, between=" "),
    "csv": table("x,y,t,pressure,stroke", X, Y, MS, PRESSURE, STROKE),
    "any order": table("Pen Down,Time (s),Force,Y,pos_x", BUTTON, MS / 1000, PRESSURE, Y, X),
    "pen up": table("x,y,time_ms,p,pen_up", X, Y, MS, PRESSURE, BUTTON == 0),
    "unmarked strokes": table("x,y,timestamp,pressure", X, Y, MS * 1000 + 1.7e15, PRESSURE),
    "spreadsheet": "\ufeffMy pad\r\n" + table("X;Y;T;P", *POINTS.T, between=";").replace(".", ","),
    "no header": table("", *POINTS.T),
    "signature_pad": json.dumps(
        [{"penColor": "black", "points": s} for s in objects("x", "y", "time", "pressure")]
    ),
    "browser page": json.dumps({"strokes": objects("x", "y", "t", "pressure")}),
    "lists": json.dumps(STROKES),
    "points": json.dumps(POINTS.tolist()),
    "columns": json.dumps(dict(zip("xytp", POINTS.T.tolist(), strict=True))),
    "array": POINTS,
    "named array": np.rec.fromarrays([PRESSURE, MS, Y, X], names="pressure,time,y,x"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_trace(form):
    trace = read(FORMS[form])
    assert trace.timed
    assert trace.xy.tolist() == POINTS[:, :2].tolist()
    assert trace.time == pytest.approx(MS / 1000)
    assert trace.stroke.tolist() == STROKE.tolist()
    assert trace.pressure.tolist() == PRESSURE.tolist()


@given(st.sampled_from([1, 1e3, 1e6, 1e9]), st.integers(20, 900))
def test_the_unit_of_time_is_found_at_any_rate(per_second, rate):
    seconds = np.arange(24) / rate
    assert read(np.column_stack([X, Y, seconds * per_second])).time == pytest.approx(seconds)


@given(st.lists(st.integers(-20, 60), min_size=24, max_size=24))
def test_time_always_rises(steps):
    assert (np.diff(read(table("x,y,t", X, Y, np.cumsum(steps))).time) > 0).all()


def test_points_that_share_a_stamp_share_the_time():
    assert np.diff(read(np.column_stack([X, Y, np.arange(24) // 2 * 16])).time) == pytest.approx(0.008)


@pytest.mark.parametrize("stamps", [[], [np.zeros(24)], [np.arange(24)]])
def test_a_missing_stopped_or_counting_clock_is_no_clock(stamps):
    assert not read(np.column_stack([X, Y, *stamps])).timed


@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_the_constant_pressure_of_a_mouse_is_none(level):
    trace = read(table("x,y,t,pressure", X, Y, MS, [level] * 24))
    assert trace.pressure is None
    assert len(trace.xy) == 24


def test_points_in_the_air_are_left_out():
    trace = read(np.column_stack([X, Y, 10 * np.arange(24), np.where(abs(X - 33) < 7, 0, PRESSURE)]))
    assert trace.stroke.tolist() == [0] * 9 + [1] * 11


def written(person=0):
    """A synthetic signature's columns by a letter each: b is SVC's button, u and s mark and number the strokes."""
    x, y, time, pressure, stroke = np.loadtxt(io.BytesIO(samples(person, 1)[0]), delimiter=",", skiprows=1).T
    first, last = np.diff(stroke, prepend=-1) > 0, np.diff(stroke, append=np.inf) > 0
    columns = (x, y, time, np.where(first | last, 0.01, pressure), stroke, ~first, last, np.arange(len(x)))
    return dict(zip("xytpsbun", columns, strict=True))


@pytest.mark.parametrize(
    "order", ["xyb", "xyu", "xys", "xypt", "txy", "txyp", "bxyt", "nxyt", "xytpb", "stxyp"]
)
@pytest.mark.parametrize("person", range(3))
def test_unnamed_columns_are_told_by_what_they_hold(order, person):
    columns = written(person)
    trace = read(table("", *(columns[name].astype(float) for name in order), between=" "))
    assert trace.xy.T.tolist() == [columns["x"].tolist(), columns["y"].tolist()]
    assert trace.stroke.tolist() == columns["s"].tolist()
    assert (trace.timed, trace.pressure is not None) == ("t" in order, "p" in order)


def test_strokes_of_bare_rows_are_told_together():
    columns = written()
    rows = np.column_stack([columns[name] for name in "txyp"])
    strokes = [rows[columns["s"] == number].tolist() for number in np.unique(columns["s"])]
    assert read(json.dumps([*strokes, [[9999, 1, 2, 0.5]]])).xy[:-1].tolist() == rows[:, 1:3].tolist()


@pytest.mark.parametrize(
    ("extra", "doubt"),
    [
        (lambda columns: [columns["t"], columns["t"] + 5000], "columns 3, 4 could each be the time"),
        (lambda columns: [columns["b"], columns["b"]], "columns 3, 4 could each be the button"),
        (lambda columns: [np.diff(columns["t"], prepend=0)], "column 3 cannot be"),
        (
            lambda columns: [columns["x"][::-1], columns["y"][::-1]],
            "columns 1, 2, 3, 4 could each be a position",
        ),
    ],
)
def test_columns_in_doubt_are_named(extra, doubt):
    columns = written()
    with pytest.raises(SampleError, match=doubt):
        read(np.column_stack([columns["x"], columns["y"], *extra(columns)]))


@pytest.mark.parametrize("order", [[0, 1, 6, 2], [6, 0, 1, 2], [2, 0, 6, 1, 3]])
def test_real_pressure_is_found_in_any_column_or_doubted(data, order):
    doubted = []
    for file in data.glob("signature/svc2004-task2/*/01.txt"):
        rows = np.loadtxt(file, skiprows=1)
        try:
            trace, plain = read(rows[:, order]), read(rows)
        except SampleError as error:
            doubted.append(str(error))
            continue
        assert (trace.xy.tolist(), trace.pressure.tolist()) == (plain.xy.tolist(), plain.pressure.tolist())
    assert len(doubted) <= 2
    assert all("name the columns" in message for message in doubted)


def test_a_real_tablet_with_a_button_and_no_clock(data):
    for file in data.glob("signature/scut-tablet/01/*"):
        trace = read(file.read_bytes())
        assert (trace.timed, trace.stroke[-1] + 1) == (False, np.sum(np.loadtxt(file)[:, 2] == 0))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n", "picture, but pen data is needed"),
        ("<svg></svg>", "picture, but pen data is needed"),
        (np.zeros((90, 300, 3), np.uint8), "pen data is needed"),
        ("a,b\n1,2", "no x and y"),
        (FORMS["csv"].replace("529.0", "oops"), "line 25"),
        (FORMS["svc"].replace("24", "90", 1), "cut short"),
        (FORMS["lists"][:-9], "damaged"),
        ("[" * 100_000, "damaged"),
        ('{"strokes": []}', "no points"),
        ('{"x": [1, 2], "y": [1]}', "one y for each point"),
        (np.zeros((MAX_POINTS + 1, 2)), "limit"),
        (b"1,2\n" * 5_000_000, "limit"),
    ],
    ids=range(12),
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(SampleError, match=cause):
        read(source)


@given(
    st.recursive(
        st.none() | st.floats() | st.integers() | st.text(max_size=2),
        lambda inner: (
            st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["x", "y", "points"]), inner)
        ),
        max_leaves=9,
    )
)
def test_any_other_json_is_a_sample_error(value):
    with pytest.raises(SampleError):
        read(json.dumps(value))
