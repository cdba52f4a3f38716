def test_the_demo_goes_from_pixels_to_verdicts(run):
    report = run("demo", "--headless", "--seed", 2, "--json").json
    assert report["tracking_rms_mm"] < 2
    assert report["primitives"] == 12
    assert [report[part]["total"] >= least for part, least in (("legal", 72), ("unseen", 8), ("illegal", 8))] == [
        True
    ] * 3
    assert all(report[part]["correct"] == report[part]["total"] for part in ("legal", "unseen", "illegal"))


def test_the_app_needs_a_terminal(run):
    outcome = run("demo")
    assert (outcome.code, "--headless" in outcome.err) == (1, True)
