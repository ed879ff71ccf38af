from benchmark_end_to_end import run


def test_the_defaults_identify_real_people(data, tmp_path):
    assert run(tmp_path, None, half_prints=False)["fused"] <= 1


def test_fusion_halves_the_errors_of_two_weak_traits(data, tmp_path):
    errors = run(tmp_path, "eigenface", half_prints=True)
    assert errors["fused"] <= min(errors["face"], errors["fingerprint"]) / 2
