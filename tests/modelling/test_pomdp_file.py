"""Reading and writing .POMDP files."""

import json
import re
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_models import noisy_model, rows

import ldlab
from ldlab import ModelError
from ldlab.modelling.pomdp_file.reader import parse_pomdp
from ldlab.modelling.summary import summary

pytestmark = pytest.mark.filterwarnings("ignore:.*absorbing")

CASES = Path(__file__).parents[1] / "reader-cases"
PUBLIC = "1d aloha bridge ejs4 parr95 tiger Hallway TagAvoid"
PLANT = """\
discount: 0.5
values: reward
states: dry wet
actions: wait pour
observations: dull shiny
start: 0.75 0.25
T: wait
0.8 0.2
0.4 0.6
T: pour : * : wet 1
O: *
0.9 0.1
0.3 0.7
R: wait : wet : * : * 4
R: pour : dry : * : * -1
"""


def parse(text, **options):
    return parse_pomdp(text.encode() if isinstance(text, str) else text, "m.POMDP", **options)


def assert_same(one, other, fields=("T", "R", "Phi", "p0", "gamma")):
    for field in fields:
        ours, theirs = getattr(one, field), getattr(other, field)
        assert np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else ours == theirs


def assert_as_expected(path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.name]
    if "error_mentions" in expected:
        with pytest.raises(ModelError, match=re.escape(path.name) + r", line \d+: ") as caught:
            ldlab.read_pomdp(path)
        cause = str(caught.value).split(", line ")[1]
        assert all(word in cause for word in expected["error_mentions"])
        return
    model = ldlab.read_pomdp(path)
    if "states" in expected:
        assert (len(model.actions), model.gamma) == (expected["actions"], expected["discount"])
        if model.notes and "became" in model.notes[-1]:
            assert f"so {expected['states']} states became" in model.notes[-1]
            assert len(model.observations) == expected["observations"] + 1
        else:
            assert model.Phi.shape == (expected["states"], expected["observations"])
    if expected["uniform_return"] is not None:
        pi = ldlab.uniform_policy(model)
        wanted = pytest.approx(expected["uniform_return"], abs=expected.get("tolerance", 1e-8))
        assert ldlab.expected_return(model, pi) == wanted
        assert np.isfinite(np.asarray(ldlab.q_lambda(model, pi))).all()


@pytest.mark.parametrize("path", sorted(CASES.glob("*.POMDP")), ids=lambda path: path.stem)
def test_reader_case(path):
    assert_as_expected(path)


@pytest.mark.parametrize("name", PUBLIC.split())
def test_public_file(name, shared_data):
    (path,) = (shared_data / "public-files").glob(f"{name}*")
    assert_as_expected(path)


ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings_and_accents_change_nothing(encoding):
    model = parse(("# arrosé…, Zoë: 1\n" + PLANT.replace("wet", "mouillé")).encode(encoding))
    assert model.states == ("dry", "mouillé")
    assert_same(model, parse(PLANT))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", " # note\r"),
        ("\n", " "),
        ("\n", " #\x85\u2028\x0c T: nonsense\n"),
        (" ", "\t"),
        (" ", "\xa0"),
        (" : ", ":"),
        (":", " :\n"),
        ("discount: 0.5\nvalues: reward", "VALUES: Rewards\nDiscount: 5E-1"),
        ("T:", "t:"),
        ("wait", "r"),  # names that differ from a keyword only by case, or not at all
        ("wet", "T"),
        ("dry", "start"),
        ("wet", "Uniform"),
        ("* 4", "* : +4."),
        ("-1", "−1"),
        ("wet 1", "1 : 1"),
        ("pour : * : wet 1", "pour : * 0 1"),
        ("R: wait : wet : * : * 4", "R: wait : wet : *\n4 4"),
        ("R: wait : wet : * : * 4", "R: wait : wet 4 4 4 4"),
    ],
)
def test_spelling_changes_nothing(old, new):
    assert old in PLANT
    assert_same(parse(PLANT.replace(old, new)), parse(PLANT))


@pytest.mark.parametrize(
    ("start", "p0"),
    [
        ("", [1, 1, 1]),
        ("start: UNIFORM", [1, 1, 1]),
        ("start: 1", [0, 1, 0]),
        ("start: 0 1 0", [0, 1, 0]),
        ("start: 0 2", [1, 0, 1]),
        ("start: b 2", [0, 1, 1]),
        ("Start Exclude : a", [0, 1, 1]),
        ("start include: 0 1", [1, 1, 0]),
    ],
)
def test_start_and_reset(start, p0):
    model = parse(f"discount: 1 values: cost states: a b c actions: 1 {start} T: 0 : * reset")
    np.testing.assert_allclose([model.p0, *model.T[:, 0]], [np.divide(p0, sum(p0))] * 4)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("0.8 0.2", "0,8 0,2", 8, "decimal comma"),
        ("0.5", "0,5", 1, "decimal comma"),
        ("0.75 0.25", "0,75 0,25", 6, "decimal comma"),
        ("* 4", "* 4,5", 14, "decimal comma"),
        ("0.8 0.2", "0.8, 0.2", 8, "with spaces"),
        ("dry wet", "dry, wet", 3, "with spaces"),
        ("0.8 0.2", "4/5 1/5", 8, "fraction"),
        ("discount", "My plant\ndiscount", 1, "must start with #"),
        ("discount", "Title: plant\ndiscount", 1, "must start with #"),
        ("values", "The rest\nvalues", 2, "must start with #"),
        ("start:", "Where it begins\nstart:", 12, "run on to 'begins' on line 6"),
        ("T: wait", "Moves\nT: wait", 7, "must start with #"),
        ("O: *", "Sights\nO: *", 11, "must start with #"),
        ("observations", "observatons", 5, "did you mean 'observations'"),
        ("reward", "rewrad", 2, "did you mean 'reward'"),
        ("wait : wet", "wait : Wet", 14, "unknown state 'Wet'; did you mean 'wet'"),
        ("wait : wet", "wait : 2", 14, "indices run 0 to 1"),
        ("wait : wet", "wait wet", 14, "colon is missing"),
        ("T: pour", "T pour", 10, "needs a colon"),
        ("0.4 0.6", "0.4", 7, "needs 4 numbers.*has 3; line 9 has 1"),
        ("0.4 0.6", "0.4 0.6 0", 7, "but has 5"),
        ("0.4 0.6", "1.4 -0.4", 9, "between 0 and 1"),
        ("0.3 0.7", "0.3 0.6", 13, "O sums to 0.9, not 1, for action 'wait' into state 'wet'"),
        ("pour : * :", "pour : dry :", 10, "no T entry covers action 'pour' from state 'wet'"),
        ("* 4", "* nan", 14, "finite"),
        ("* 4", "* 1e999", 14, "too large"),
        ("* 4", "* : * 4", 14, "too many fields"),
        (" -1\n", "", 15, "needs 1 number, but has 0"),
        ("dry wet", "dry dry", 3, "listed twice"),
        ("dry wet", "1 2", 3, "cannot be a name"),
        ("dry wet", "0", 3, "at least one"),
        ("0.75 0.25", "0.75 0.35", 6, "start sums to 1.1"),
        ("0.5", "1.5", 1, "between 0 and 1"),
        ("values: reward\n", "", 6, "no 'values:' line"),
        ("start", "discount: 1\nstart", 6, "already given on line 1"),
        ("O: *", "actions: 3\nO: *", 11, "before the first"),
        ("observations: dull shiny\n", "", 10, "needs an 'observations:' line"),
        (PLANT, "# nothing", 1, "empty"),
        (PLANT, "<?xml version='1.0'?>", 1, "XML"),
        (PLANT, "\x1f\x08\x01", 1, "not plain text"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_mistake_gives_file_line_and_cause(old, new, line, cause):
    with pytest.raises(ModelError, match=f"^m.POMDP, line {line}: .*{cause}"):
        parse(PLANT.replace(old, new))


@pytest.mark.parametrize("seed", range(12))
def test_reward_entries_agree_with_the_full_table(seed):
    """The direct route: write each entry into R[a,s,s',o], in order."""
    rng, sizes = np.random.default_rng(seed), (2, 3, 3, 4)
    T, O, R, p0 = rows(rng, 2, 3, 3), rows(rng, 2, 3, 4), np.zeros(sizes), rows(rng, 3)

    def numbers(table):
        return " ".join(map(repr, np.ravel(table).tolist()))

    text = f"discount: 0.5 values: reward states: 3 actions: 2 observations: 4 start: {numbers(p0)}"
    for a in range(2):
        text += f"\nT: {a} {numbers(T[a])}\nO: {a} {numbers(O[a])}"
    for given_fields in rng.integers(2, 5, size=8):
        fields = [int(rng.integers(n)) if rng.random() < 0.6 else "*" for n in sizes[:given_fields]]
        values = rng.integers(-2, 3, size=sizes[given_fields:])
        R[tuple(slice(None) if field == "*" else field for field in fields)] = values
        text += f"\nR: {' : '.join(map(str, fields))} {numbers(values)}"
    r = np.einsum("ast,ato,asto->s", T, O, R) / 2
    model = parse(text)
    value = ldlab.expected_return(model, ldlab.uniform_policy(model))
    assert value == pytest.approx(p0 @ np.linalg.solve(np.eye(3) - 0.5 * T.mean(axis=0), r))


def test_a_title_that_reads_as_unused_observations_is_pointed_out():
    text = PLANT.replace("shiny\n", "shiny\nThe start\n").replace("start:", "start include: 0 #")
    text = text.replace("O: *\n0.9 0.1\n0.3 0.7", "O: * : * : dull 1")
    assert "line 6; a title or comment must start with #" in summary(parse(text))


def test_first_observation_and_gamma():
    seeing, blind = parse(PLANT), parse(PLANT, first_observation=False, gamma=0.25)
    assert "as in the paper" in summary(seeing)
    assert all(word in summary(blind) for word in ("pomdp-solve", "2 states became 4", "0.5, was"))
    returns = [ldlab.expected_return(m, {"*": "wait"}) for m in (seeing.replace(gamma=0.25), blind)]
    assert returns[0] == pytest.approx(returns[1])
    assert parse(PLANT.replace("discount: 0.5", ""), gamma=0).gamma == 0


def test_rewards_in_an_absorbing_state_draw_a_warning():
    with pytest.warns(UserWarning, match=r"absorbing state \(top\)"):
        ldlab.read_pomdp(CASES / "start_index.POMDP")


def test_a_huge_model_is_refused_before_allocating():
    tracemalloc.start()
    try:
        with pytest.raises(ModelError, match="limit is 2 GiB"):
            ldlab.read_pomdp(CASES / "huge_state_count.POMDP")
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.POMDP"):
        with pytest.raises(ModelError, match="cannot read"):
            ldlab.read_pomdp(path)
    for path in (PLANT, None):
        with pytest.raises(ModelError, match="takes the path"):
            ldlab.read_pomdp(path)


VOCABULARY = PLANT + "uniform identity reset include exclude cost : # 0 1 2 3 1e308 -0"
ODD_WORDS = ["\n", "", "9" * 5000, "# ldlab-extras: {", '# ldlab-extras: {"version": 1}\n']
WORDS = st.sampled_from(VOCABULARY.split() + ODD_WORDS)


@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(0, 70), st.integers(0, 3), WORDS | st.text()), max_size=3))
def test_an_edited_file_gives_a_model_or_a_model_error(edits):
    words = PLANT.replace("\n", " \n ").split(" ")
    for at, dropped, word in edits:
        words[at : at + dropped] = [word]
    with suppress(ModelError):
        assert isinstance(parse(" ".join(words)), ldlab.POMDP)


@settings(max_examples=100)
@given(st.binary())
def test_any_bytes_give_a_model_error(data):
    with pytest.raises(ModelError):
        parse(data)


def round_trip(model, folder):
    ldlab.write_pomdp(model, folder / "saved.POMDP")
    again = ldlab.read_pomdp(folder / "saved.POMDP")
    assert_same(again, model)
    assert_same(again, model, ("states", "actions", "observations", "name", "notes", "positions"))
    return (folder / "saved.POMDP").read_text(encoding="ascii")


@pytest.mark.parametrize("name", ldlab.envs.names(examples=True))
def test_built_ins_round_trip_bit_for_bit(name, tmp_path):
    round_trip(ldlab.envs.load(name), tmp_path)


ODD = st.sampled_from(["", "*", "0", "1", "x0", "T", "a b", "a_b", "a:b", "#", "\n", "reset", "é"])


@given(st.lists(ODD | st.text(), min_size=4, max_size=4, unique=True), st.integers(0, 99))
def test_any_labels_round_trip(tmp_path_factory, labels, seed):
    model = noisy_model(seed)
    model = model.replace(
        R=model.R * 10.0 ** (3 * seed - 150) / 3,
        states=labels,
        actions=labels[:2],
        observations=labels[1:],
        name=labels[0],
        notes=labels,
    )
    text = round_trip(model, tmp_path_factory.mktemp("odd"))
    assert re.search(r"^states:( [A-Za-z][\w-]*){4}$", text, flags=re.M)


def test_a_damaged_or_newer_extras_comment_is_named(tmp_path):
    text = round_trip(ldlab.envs.tiger(), tmp_path)
    for old, new in (('"version": 1', '"version": 2'), ('"notes"', "notes")):
        with pytest.raises(ModelError, match="line 2: cannot use the ldlab-extras comment"):
            parse(text.replace(old, new))


@pytest.mark.parametrize(
    "entry", ["* : * : * : * - 1", "* : * : * : * : -\n1", "* : * : * - 1 - 1.0"]
)
def test_a_sign_is_a_token_of_its_own(entry):
    header = "discount: + 0.5 values: reward states: 1 actions: 1 observations: 2"
    model = parse(f"{header}\nT: * identity\nO: * : * + 0.5 + .5\nR: {entry}")
    assert model.R.tolist() == [[-1]] and model.gamma == 0.5


def test_a_name_that_begins_with_a_tilde_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ldlab.write_pomdp(ldlab.envs.tiger(), "~old copy.POMDP")
    assert (tmp_path / "~old copy.POMDP").is_file()
    assert ldlab.read_pomdp("~old copy.POMDP").states == ldlab.envs.tiger().states
