import re
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from multibio.pipeline import evaluate

TRAITS = ("face", "ear", "voice")


@pytest.fixture(scope="module")
def plots(tmp_path_factory):
    """The report's plots, of traits that all make no error, so that their curves coincide."""
    chance, file = np.random.default_rng(0), tmp_path_factory.mktemp("plots") / "scores.csv"
    rows = [
        ",".join(map(str, [f"p{a}", f"p{b}", int(a == b), *chance.normal(20 * (a == b), size=len(TRAITS))]))
        for a, b in np.ndindex(20, 20)
    ]
    file.write_text("\n".join([f"probe,reference,genuine,{','.join(TRAITS)}", *rows]))
    return dict(
        re.findall(
            r"<figcaption>(.*?)</figcaption>(.*?)</figure>",
            evaluate(file, method=["llr", "sum"]).to_html(),
            re.DOTALL,
        )
    )


@pytest.mark.parametrize("title", ["ROC", "DET", "CMC", "Open set"])
def test_curves_that_coincide_all_show(plots, title):
    symbol = r'<use [^>]*x="([\d.]+)" y="([\d.]+)" style="fill: (#\w+); stroke: #ffffff'
    places = defaultdict(list)
    for x, y, colour in re.findall(symbol, plots[title]):
        places[colour].append(complex(float(x), float(y)))
    assert len(places) == len(TRAITS) + 1
    for one, other in combinations(places.values(), 2):
        assert np.abs(np.subtract.outer(one, other)).min() > 6.5  # a symbol's width


def test_histograms_are_as_large_as_curves_and_title_their_axes(plots):
    assert re.search('viewBox=".*?"', plots["face"])[0] in plots["ROC"]
    assert "Score (higher is more alike)" in plots["face"]
    assert "Count, against" in plots["face"]
