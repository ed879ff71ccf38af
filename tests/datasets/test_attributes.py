import pytest

from multibio.datasets import InputError
from multibio.datasets.attributes import clean_attributes


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("suspend=true", "suspended"),
        ("Suspneded=yes", "suspended"),
        ("suspension=1", "suspended"),
        ("expire=2030-01-01", "expires"),
        ("expiry_date=2030-01-01", "expires"),
        ("expired=true", "expires"),
    ],
)
def test_a_name_that_nearly_bars_someone_is_refused(given, meant):
    with pytest.raises(InputError, match=f"write {meant},"):
        clean_attributes([given])


@pytest.mark.parametrize(
    "name", ["site", "supervisor", "surname", "experience", "expenses", "suspension reason"]
)
def test_other_names_are_free(name):
    assert clean_attributes({name: "x"}) == {name: "x"}
