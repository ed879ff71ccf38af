import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llvmlite import binding, ir

from multibio.matchers import Groups, Templates
from multibio.matchers.cohort import pair_factor
from multibio.matchers.maths import sketches
from multibio.matchers.maths.lookups import Writer
from multibio.matchers.maths.scan import Shortlist
from multibio.matchers.vectors import unit_rows
from scripts.synthetic.vectors import Given, lifelike

KINDS = {
    "even": lambda random, shape: random.standard_normal(shape),
    "sparse": lambda random, shape: random.standard_normal(shape) ** 7,
    "positive": lambda random, shape: random.random(shape),
    "steep": lambda random, shape: random.standard_normal(shape) / np.arange(1, shape[1] + 1),
    "repeated": lambda random, shape: random.standard_normal(shape)[np.arange(shape[0]) % 7],
}


def references_of(vectors):
    return Given().reference(Groups.singles(Templates.from_stacks(vector=vectors)), {})


def in_bytes(vectors):
    rows = references_of(vectors).rows
    return rows.stack("coarse"), rows.data["step"]


@given(
    st.sampled_from(list(KINDS)),
    st.integers(1, 9),
    st.lists(st.integers(5, 3000), min_size=1, max_size=3),
    st.integers(2, 200),
    st.sampled_from([1.0, 1.5]),
    st.integers(0, 99),
)
@settings(derandomize=True, deadline=None)
def test_the_scan_keeps_the_highest_scores(kind, probes, sizes, dimensions, relief, seed):
    random = np.random.default_rng(seed)
    asked, enrolled = (unit_rows(KINDS[kind](random, (n, dimensions))) for n in (probes, sum(sizes)))
    own, theirs = (random.uniform(0.3, 1, len(rows)).astype(np.float32) for rows in (asked, enrolled))
    allowed, (codes, steps) = random.random(len(enrolled)) < 0.9, in_bytes(enrolled)
    scores = asked @ (codes * steps[:, None]).T * pair_factor(own[:, None], theirs, relief)
    scores = np.pad(np.where(allowed, scores, -np.inf), [(0, 0), (0, 1)], constant_values=-np.inf)
    shards = np.split(np.arange(len(codes)), np.cumsum(sizes)[:-1])
    owners = [Given() for _ in shards]
    for _ in ("without sketches", "with them"):
        shortlist = Shortlist(asked, own, relief, 16)
        for owner, rows in zip(owners, shards, strict=True):
            shortlist.scan(owner, codes[rows], steps[rows], theirs[rows], allowed[rows])
        kept = np.take_along_axis(scores, shortlist.rows, axis=1)
        assert np.sort(kept)[:, -3:] == pytest.approx(np.sort(scores)[:, -3:], abs=1e-3)


@pytest.mark.parametrize("kind", list(KINDS)[:-1])
@pytest.mark.parametrize("dimensions", [20, 128, 1024])
def test_a_sketch_errs_by_as_much_as_it_says_for_any_embedding(kind, dimensions):
    asked, enrolled = np.split(unit_rows(KINDS[kind](np.random.default_rng(0), (256, dimensions))), 2)
    codes = sketches.sketch(*in_bytes(enrolled)).swapaxes(1, 2).reshape(len(enrolled), -1)
    picks = np.stack([codes & 15, codes >> 4], axis=2).reshape(len(enrolled), -1)
    entries, zero, scale, error = sketches.tables(asked)
    sums = entries[:, np.arange(picks.shape[1]), picks].sum(axis=2)
    errors = (sums - zero[:, None] - scale[:, None] * (asked @ enrolled.T)) / error[:, None]
    assert 0.6 < np.sqrt(np.mean(errors**2)) < 1.2


def test_a_processor_without_avx2_finds_the_same():
    """It takes the portable lookups, which differ from those for ARM in one instruction."""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    script = "import runpy, sys; print(runpy.run_path(sys.argv[1])['nearest']())"
    printed = subprocess.check_output([sys.executable, "-c", script, __file__], env=environment, text=True)
    assert printed.strip() == str(nearest())


@pytest.mark.parametrize("triple", ["aarch64-unknown-linux-gnu", "arm64-apple-darwin"])
def test_the_lookups_compile_for_arm_to_its_own_instruction(triple):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    kind = ir.FunctionType(ir.VoidType(), [*[ir.IntType(8).as_pointer()] * 4, ir.IntType(64)])
    function = ir.Function(ir.Module(), kind, "mark")
    builder = ir.IRBuilder(function.append_basic_block())
    Writer(builder, triple, "+neon").mark(*function.args, 4)
    builder.ret_void()
    module = binding.parse_assembly(str(function.module))
    module.verify()
    assert "tbl" in binding.Target.from_triple(triple).create_target_machine().emit_assembly(module)


def nearest():
    asked = Templates.from_stacks(vector=lifelike(65, 1))
    return Given().nearest(asked, [references_of(lifelike(9001))], {}, 4).tolist()


@pytest.mark.parametrize(("probes", "dimensions"), [(1, 128), (70, 128), (20, 33)])
def test_a_large_search_finds_the_exact_best(probes, dimensions):
    random = np.random.default_rng(0)
    enrolled, asked = (unit_rows(random.standard_normal((n, dimensions))) for n in (9001, probes))
    references = references_of(enrolled)
    found, raw = Given().search(Templates.from_stacks(vector=asked), references, {}, 16)
    exact = asked @ enrolled.T
    assert raw == pytest.approx(np.take_along_axis(exact, found, axis=1), abs=1e-6)
    assert np.sort(raw)[:, -5:] == pytest.approx(np.sort(exact)[:, -5:], abs=1e-6)
