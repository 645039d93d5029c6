"""`ldlab check`, and how commands read their arguments."""

from pathlib import Path

import pytest

import ldlab
from ldlab import studies
from ldlab.cli import main
from ldlab.cli.models import load_model

CASES = Path(__file__).parents[1] / "reader-cases"


def test_check_summarises_and_reports_the_discrepancy(capsys):
    path = CASES / "leading_dot.POMDP"
    assert main(["check", str(path), "--policies", "1", "--seed", "3", "--optimum", "60"]) == 0
    out, err = capsys.readouterr()
    model = ldlab.read_pomdp(path)
    gap = ldlab.discrepancy(model, ldlab.random_policy(model, 3))
    for words in ("2 states", "as in the paper", "1.36111", f"median {gap:.4g}", "not Markov"):
        assert words in out
    assert "optimal return between" in out and not err


@pytest.mark.parametrize("model", ["parity", str(CASES / "mdp_no_observations.POMDP")])
def test_rounding_error_is_not_reported_as_a_discrepancy(model, capsys):
    assert main(["check", model]) == 0
    assert "greatest 0\nTD and MC agree" in capsys.readouterr().out


def test_an_endless_model_without_discount_is_valid(capsys):
    assert main(["check", "cheese", "--gamma", "1"]) == 0
    assert "valid, but the uniform policy has no values" in capsys.readouterr().out


def test_a_warning_is_one_plain_line(capsys):
    load_model(str(CASES / "start_index.POMDP"), gamma=None, first_observation=True)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("ldlab: warning:") and "absorbing" in line


@pytest.mark.parametrize("command", ["check", "learn"])
@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (CASES / "row_sum_0_9.POMDP", "line 9: T sums to 0.9"),
        (CASES / "absent.POMDP", "cannot read"),
        ("chees", "did you mean 'cheese'"),
    ],
)
def test_a_bad_model_gives_one_message(command, model, cause, capsys):
    assert main([command, str(model)]) == 1
    out, err = capsys.readouterr()
    assert cause in err and len(err.splitlines()) == 1 and not out


def test_a_path_may_begin_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for typed, meant in {"~/sets": "home/sets", "~no such user": "~no such user"}.items():
        assert main(["assign", "values", typed, "--master"]) == 0
        assert main(["assign", f"{typed}/values-master.ipynb", "copy", "--master"]) == 0
        assert (tmp_path / meant / "values-master.ipynb").exists()


def test_a_study_refuses_a_flag_even_if_its_value_is_zero(capsys):
    assert main(["reproduce", "--shipped", "--study", studies.NAMES[0], "--seeds", "0"]) == 1
    assert "takes no --seeds" in capsys.readouterr().err


def test_options_apply_to_built_ins_too():
    model = load_model("cheese", gamma=0.5, first_observation=False)
    assert model.gamma == 0.5 and (model.p0 @ model.Phi)[-1] == pytest.approx(1)
