import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError
from multibio.datasets.layouts.folders import read_people
from multibio.datasets.tables.table import read_table
from multibio.datasets.virtual import SOURCES, pair_people, write_virtual_users

SETS = {"signature": list("abcdefg"), "voice": list("abcxy")}  # a, b and c are real users


@pytest.mark.parametrize(("scheme", "users", "real"), [("add", 5, 3), ("all", 5, 0), ("shuffle", 3, 0)])
def test_the_schemes_give_the_papers_counts(scheme, users, real):
    pairing = pair_people(SETS, scheme)
    assert (len(pairing.users), pairing.real) == (users, real)
    assert [len(names) for names in pairing.dropped.values()] == [7 - users, 5 - users]


@given(
    st.lists(st.sets(st.sampled_from("defghi")), min_size=2, max_size=3),
    st.sampled_from(["add", "all", "shuffle"]),
    st.integers(0, 99),
)
def test_everyone_is_used_once_or_dropped_and_never_paired_with_themselves(others, scheme, seed):
    sets = {f"trait{n}": {*"abc", *(f"{name}{n}" for name in names)} for n, names in enumerate(others)}
    pairing = pair_people(sets, scheme, seed)
    for trait, names in sets.items():
        assert sorted([user[trait] for user in pairing.users.values()] + pairing.dropped[trait]) == sorted(
            names
        )
    virtual = [user for user in pairing.users.values() if len(set(user.values())) == len(sets)]
    assert len(virtual) == len(pairing.users) - 3 * (scheme == "add")


def test_only_the_seed_decides():
    backwards = {trait: names[::-1] for trait, names in reversed(SETS.items())}
    assert pair_people(SETS, seed=3) == pair_people(backwards, seed=3) != pair_people(SETS, seed=4)


@pytest.mark.parametrize(
    ("sets", "options", "cause"),
    [
        ({"face": "ab"}, {}, "two traits"),
        (SETS, {"scheme": "mix"}, "choose from add, all, shuffle"),
        (SETS, {"seed": -1}, "0 or more"),
        ({"face": "a", "ear": "a"}, {}, "too few people"),
        ({"face": "ab", "ear": "cd"}, {"scheme": "shuffle"}, "no real users"),
    ],
)
def test_an_impossible_pairing_names_the_cause(sets, options, cause):
    with pytest.raises(InputError, match=cause):
        pair_people(sets, **options)


@pytest.fixture
def sets(tmp_path):
    """Each file holds its own path."""
    faces = [f"faces/{person}/{number}.jpg" for person in ("ann", "=bo", "cy") for number in range(1, 12)]
    prints = [f"prints/{person}/{unit}_1.png" for person in "xy" for unit in ("left-index", "right-thumb")]
    for name in faces + prints:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    return {"face": tmp_path / "faces", "fingerprint": tmp_path / "prints"}


def test_written_users_read_back_with_their_order_and_units(sets, tmp_path):
    pairing = write_virtual_users(tmp_path / "out", sets)
    found = read_people(tmp_path / "out")
    assert (list(found.people), list(found.skipped)) == (["user-001", "user-002"], [])
    for user, samples in found.people.items():
        face, finger = pairing.users[user].values()
        assert [sample.source.read_text() for sample in samples] == [
            *(f"faces/{face}/{number}.jpg" for number in range(1, 12)),
            *(f"prints/{finger}/{sample.unit}_1.png" for sample in samples[-2:]),
        ]
    assert read_table(tmp_path / "out" / SOURCES).text("face") == [u["face"] for u in pairing.users.values()]


def test_nothing_is_written_over_or_into_a_source(sets, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    for out in (sets["face"], sets["face"] / "new", sets["face"] / "ann/1.jpg"):
        with pytest.raises(InputError, match="name a"):
            write_virtual_users(out, sets)
    assert sorted(tmp_path.rglob("*")) == before
