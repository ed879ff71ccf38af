import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.pen import read_trace
from multibio.datasets.formats.pen_formats import MAX_POINTS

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
    assert (np.diff(read(np.column_stack([X, Y, np.cumsum(steps)])).time) > 0).all()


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
