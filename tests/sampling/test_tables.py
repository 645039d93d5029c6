"""Episodes from a CSV file or a data frame, and tuples as labels."""

import numpy as np
import pytest

import ldlab
from ldlab import sampling

CLEAN = """episode,observation,action,reward
1,blue,on,0
1,fork,up,4.5
2,red,on,0
2,hall,on,0
2,fork,up,-0.1
"""
SEMICOLONS = CLEAN.replace(",", ";")
HEADER, *ROWS = CLEAN.splitlines()
NOTED = "".join([f"{HEADER},note\n", *(f"{row},\n" for row in ROWS)])
TWO_SUBJECTS = "\n".join(
    [f"subject,{HEADER}", *(f"{x},{row}" for x in ("ann", "bo") for row in ROWS)]
)
MISSING = ["NA", "nan", "#N/A", "NULL", "#DIV/0!"]
CONTINUOUS = ["1.234e-01", "1e-05", "[0.12 0.5]", '"(0.1, 2.0)"', "tensor([0.25])"]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def contents(log):
    columns = log.observations, log.actions, log.rewards, log.lengths, log.ended
    return [column.tolist() for column in columns], log.axes


EXPECTED = contents(
    sampling.from_arrays(
        [["blue", "fork"], ["red", "hall", "fork"]],
        [["on", "up"], ["on", "on", "up"]],
        [[0, 4.5], [0, 0, -0.1]],
        ended=True,
        gamma=0.9,
    )
)


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return sampling.from_table(tmp_path / "log.csv", gamma=0.9, **settings)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS.replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("4.5", '"4,5"').replace("-0.1", '"−0,1"'),
        CLEAN.replace("episode,observation", 'Episode,"OBSERVATION"'),
        "\ufeffMy log, by episode\r\n\r\n" + CLEAN.replace("\n", "\r\n,,,\r\n"),
        CLEAN.replace("2,red", "episode,observation,action,reward\n2,red"),
        CLEAN + "NA,NA,NA,NA\n",
        CLEAN + "2,None,None,None\n",
        CLEAN.replace("\n1,", "\n1.000e+00,", 1),
        CLEAN.replace("\n2,", '\n"1,000",'),
        NOTED.replace("4.5,", '4.5,"odd,\nor not"'),
        "obs,action,reward,terminals\nblue,on,0,0\nfork,up,4.5,1\nred,on,0,0\nhall,on,0,0\nfork,up,-0.1,1",
        "reward,note,t,action,obs,episode\n4.5,,1,up,fork,a\n0,x,0,on,red,b\n0,,0,on,blue,a\n"
        "0,,1,on,hall,b\n-0.1,,2,up,fork,b",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(read, text):
    assert contents(read(text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "log.csv is empty"),
        (CLEAN.replace("episode", "game"), "no column is headed 'episode'.* has game, obs"),
        (CLEAN.replace("reward", "pay"), "no column is headed 'reward'"),
        (CLEAN.splitlines()[0], "no steps"),
        (CLEAN.replace(".", ","), "line 3 has too many fields: 5"),
        (SEMICOLONS.replace("4.5", "4,500").replace("-0.1", "1"), "line 3: .* or thousands"),
        (CLEAN.replace("4.5", "NaN"), "line 3: the reward must be a finite number"),
        (CLEAN.replace("red", ""), "line 4 has no observation"),
        (CLEAN.replace("red", "0.25"), "line 4: .* continuous"),
        (CLEAN + ",,,4.4", "line 7 has no episode"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("episode,step,obs,action,reward\n1,0,a,b,0\n1,2,a,b,0", "step 2 follows step 0"),
        ("episode,obs,action,reward,done\n1,a,b,0,1\n1,a,b,0,0", "line 2 ends its episode"),
        (CLEAN + "Saved on Monday", "line 7 has no observation"),
        (CLEAN + "2,won,,1", "line 7 has a reward, but no action"),
        (NOTED.replace("4.5,", '4.5,"odd'), "line 3: a quote is unclosed"),
        (NOTED.replace("4.5,", '4.5,"odd').replace("1,\n", '1,5"\n'), "line 3: a quote is uncl"),
        *((CLEAN.replace("red", x), f"line 4 has no observation: '{x}' marks") for x in MISSING),
        *(
            (CLEAN.replace("2,red", f"{x},red"), "line 4 has no episode")
            for x in [*MISSING, "None"]
        ),
        *((CLEAN.replace("red", x), "line 4: .* continuous.*qcut") for x in CONTINUOUS),
        (TWO_SUBJECTS.replace("subject", "monkey"), "line 7: .* with another 'monkey'"),
        (TWO_SUBJECTS.replace("ann,2", ",2"), "line 4 has no subject"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(ldlab.ModelError, match=message):
        read(text)


def test_two_spellings_of_a_label_are_pointed_out(read):
    with pytest.warns(UserWarning, match="'fork' and 'FORK' look alike"):
        read(CLEAN.replace("2,fork", "2,FORK"))
    with pytest.warns(UserWarning, match="'Ann.' and 'ann' .* two subjects"):
        read(TWO_SUBJECTS.replace("ann", "Ann.", 1))


def test_how_episodes_end(read):
    assert read(CLEAN, horizon=3).ended.tolist() == [True, False]
    assert read(CLEAN + "2,won,,\n").final.tolist() == [-1, 4]
    flagged = "episode,obs,action,reward,Done\n1,a,b,0,\n1,a,b,0,TRUE\n2,a,b,0,false"
    assert read(flagged).ended.tolist() == [True, False]
    with pytest.warns(UserWarning, match="set the horizon to 1"):
        read("episode,obs,action,reward\n1,a,b,0\n2,a,b,0\n3,a,b,0")


@pytest.mark.parametrize("final", ["None,0", ",0", "NA,NA", "nan,0.0", ","])
def test_a_final_row_is_no_step(read, final):
    log = read(CLEAN.replace("4.5\n", f"4.5\n1,won,{final}\n"))
    assert log.lengths.tolist() == [2, 3] and log.final.tolist() == [4, -1]
    assert log.axes["action"] == ("on", "up")


def test_names_that_only_resemble_missing_or_continuous_values(read):
    assert read(CLEAN.replace(",on,", ",none,") + "2,hall,none,0").lengths.tolist() == [2, 4]
    assert "(0.1, 0.5]" in read(CLEAN.replace("red", '"(0.1, 0.5]"')).axes["observation"]
    with pytest.warns(UserWarning, match="'None' is read as a name"):
        read(CLEAN.replace("red", "None"))


def ending_with(columns, *endings):
    """Episodes of two steps. Each pays 1 on its second, and then has these flags."""
    blank = "," * columns.count(",")
    rows = (f"{i},a,go,0,{blank}\n{i},b,go,1,{flags}" for i, flags in enumerate(endings))
    return "\n".join([f"episode,obs,action,reward,{columns}", *rows])


@pytest.mark.parametrize(
    "columns", ["terminated,truncated", "terminations,truncations", "Terminals,Timeouts"]
)
def test_a_step_that_is_terminated_and_truncated_has_ended(read, columns):
    assert read(ending_with(columns, "1,0", "0,1", "1,1")).ended.tolist() == [True, False, True]
    for horizon in None, 2:
        log = read(ending_with(columns, "1,1", "1,1"), horizon=horizon)
        assert sampling.td(log)["a", "go"] == pytest.approx(0.9)


def test_done_may_also_mean_a_time_limit(read):
    assert not read(ending_with("done", "1", "1"), horizon=2).ended.any()
    assert read(ending_with("done,truncated", "1,1", "0,1")).ended.tolist() == [True, False]
    with pytest.warns(UserWarning, match="every truncated episode is also done"):
        assert read(ending_with("done,truncated", "1,1", "1,0")).ended.tolist() == [False, True]


def test_a_flag_may_stand_on_the_final_row(read):
    log = read(ending_with("done", "0\n0,end,,0,TRUE", "0\n1,a,,0,FALSE"))
    assert log.ended.tolist() == [True, False] and log.final.tolist() == [2, 0]


def test_a_final_observation_may_tell_whether_an_episode_ended_at_the_horizon(read):
    text = f"{HEADER}\n1,a,go,0\n1,won,,\n" + "2,a,go,0\n3,a,go,0\n" * 2 + "2,won,,\n3,a,,\n"
    log = read(text, horizon=2)
    assert log.ended.tolist() == [True, True, False] and log.final.tolist() == [1, 1, 0]
    assert read(text.replace("won", "a"), horizon=2).final.tolist() == [0, -1, -1]


@pytest.mark.parametrize(("column", "flag"), [("is_last", "1"), ("x", "TRUE"), ("why", "time-out")])
def test_an_unknown_column_that_may_say_how_episodes_end_is_named(read, column, flag):
    with pytest.warns(UserWarning, match=f"the column '{column}' is ignored"):
        read(ending_with(column, flag, ""))


def test_episode_numbers_may_start_again_for_each_subject(read):
    assert read(TWO_SUBJECTS).lengths.tolist() == [2, 3, 2, 3]
    assert read(TWO_SUBJECTS.replace("subject", "Run ID")).lengths.tolist() == [2, 3, 2, 3]
    with pytest.warns(UserWarning, match="line 7: episode 1 comes back"):
        read("\n".join([HEADER, *ROWS, *ROWS]))


def test_a_data_frame_gives_what_its_file_does(read, tmp_path):
    pandas = pytest.importorskip("pandas")
    numbered = "episode,observation,action,reward\n1,10,0,1\n1,9,1,2\n1,2,,\n,,,\n2,9,1,0\n"
    expected = contents(read(numbered))
    frame = pandas.read_csv(tmp_path / "log.csv")
    for table in frame, frame.convert_dtypes(), frame.to_dict("list"), frame.set_index("episode"):
        assert contents(sampling.from_table(table, gamma=0.9)) == expected
    assert expected[1] == {"observation": ("2", "9", "10"), "action": ("0", "1")}


def test_tuples_are_labels():
    seen = [(0, 10), (np.int64(0), 2), np.array([0, 2])]
    log = sampling.from_arrays([seen], [[("a", 1)] * 3], [[0, 0, 1]], ended=True, gamma=1)
    assert log.axes == {"observation": ("(0, 2)", "(0, 10)"), "action": ("('a', 1)",)}
    columns = {"episode": [0] * 3, "observation": seen, "action": "aaa", "reward": [0, 0, 1]}
    assert set(sampling.from_table(columns, gamma=1).axes["observation"]) == {"(0, 2)", "(0, 10)"}


def test_tuples_are_names_in_a_model():
    model = ldlab.build_model(
        states={(0, 0): (1, 0), (0, 1): [("wall", "door")], (1, 1): ("dark", "light")},
        actions=[(0, 1), "wait"],
        moves={(0, 0): (0, 1), (0, 1): [(0, 0), (1, 1)], ((0, 0), "wait"): {(0, 0): 1}},
        rewards={((0, 1), (0, 1), (1, 1)): 2},
        start=(0, 0),
        terminal=(1, 1),
        gamma=0.5,
    )
    assert model.observations == ("(1, 0)", "('wall', 'door')", "dark", "light")
    assert model.T[0].tolist() == [[0, 1, 0], [1, 0, 0]] and model.R[1].tolist() == [1, 0]
    assert model.terminal.tolist() == [False, False, True] and model.states[1] == "(0, 1)"
