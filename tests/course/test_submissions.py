"""Who handed in what: the platforms' exports, rosters and gradebooks. No code is run."""

import zipfile

import pytest
from submitted import blank, grade, no_kernel, refusal, rows, save, solved

from ldlab import ModelError
from ldlab.cli import main
from ldlab.course.grading.layouts import Student
from ldlab.course.grading.roster import read_roster
from ldlab.course.grading.submissions import find_submissions

pytestmark = pytest.mark.usefixtures(no_kernel.__name__)


def latest(folder, *names, platform=None):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    found = find_submissions(folder, platform=platform, set_name="values").files
    return {s: next((f.path.name for f in found[s] if f.is_notebook), None) for s in found}


def test_canvas(tmp_path):
    assert latest(
        tmp_path,
        "doejane_1234_99999_values.ipynb",
        "doejane_LATE_1234_100000_values-1.ipynb",
        "doejane_777_555_my_values.ipynb",
        "roeal_888_556_values.pdf",
        "__MACOSX/._doejane_777_555_my_values.ipynb",
        ".ipynb_checkpoints/values-checkpoint.ipynb",
        ".DS_Store",
    ) == {
        ("doejane", "1234"): "doejane_LATE_1234_100000_values-1.ipynb",
        ("doejane", "777"): "doejane_777_555_my_values.ipynb",
        ("roeal", "888"): None,
    }


def test_moodle_inside_one_more_folder(tmp_path):
    assert latest(
        tmp_path,
        "export/Zoe\u0308 Li_41_assignsubmission_file_/values.ipynb",
        "export/Zoe\u0308 Li_41_assignsubmission_file_/.ipynb_checkpoints/z.ipynb",
        "export/Zoe\u0308 Li_41_assignsubmission_onlinetext_/onlinetext.html",
        "export/Al Roe_42_assignsubmission_file_values.ipynb.json",
    ) == {
        ("Zoë Li", "41"): "values.ipynb",
        ("Al Roe", "42"): "Al Roe_42_assignsubmission_file_values.ipynb.json",
    }


def test_blackboard(tmp_path):
    first, second = "2030-01-09-23-00-00", "2030-01-10-08-00-00"
    (tmp_path / f"Set 1_a_roe_attempt_{second}.txt").write_text("Name: Al Roe (a_roe)\r\n")
    names = [
        f"Set 1_a_roe_attempt_{second}_new.ipynb",
        f"Set 1_a_roe_attempt_{first}_old.ipynb",
        f"Set 1_b_roe_attempt_{first}_values.ipynb",
    ]
    assert latest(tmp_path, *names) == {
        ("Al Roe", "a_roe"): names[0],
        ("roe", "Set 1_b_roe"): names[2],
    }


def test_gradescope_with_a_pair(tmp_path):
    (tmp_path / "submission_metadata.yml").write_text(
        "---\nsubmission_0:\n  :submitters: []\n...\n"
        "submission_1:\n  :submitters:\n  - :name: Al Roe\n    :sid: 007\n"
        "  - :name: No\n    :sid:\n    :email: no@example.org\n  :score: 0.0\n...\n"
    )
    assert latest(tmp_path, "submission_1/a.ipynb", "submission_2/b.IPYNB") == {
        ("Al Roe", "007"): "a.ipynb",
        ("No", "no@example.org"): "a.ipynb",
        Student("submission_2"): "b.IPYNB",
    }


def test_canvas_with_anonymous_grading_short_ids_links_and_quizzes(tmp_path):
    names = [
        "LATE_anon_q7RtK_9003_values.ipynb",
        "anon_Q7rtk_9004_values.ipynb",
        "aa_42_9001_2030_values.ipynb",
        "doe_ann1234_question_555_9001_values.ipynb",
    ]
    assert latest(tmp_path, *names, "aa_1234_link.html", "bb_LATE_7_text.html") == {
        ("anon_q7RtK", "q7RtK"): names[0],
        ("anon_Q7rtk", "Q7rtk"): names[1],
        ("aa", "42"): names[2],
        ("doe_ann", "1234"): names[3],
        ("aa", "1234"): None,
        ("bb", "7"): None,
    }
    late = {s.name for s, files in find_submissions(tmp_path).files.items() if files[0].late}
    assert late == {"anon_q7RtK", "bb"}


def test_brightspace_takes_the_latest_attempt(tmp_path):
    assert latest(
        tmp_path,
        "1111-77 - Ann A - Jan 9, 2030 105 PM/new.ipynb",
        "1111-77 - Ann A - Jan 9, 2030 1105 AM/old.ipynb",
        "1111-77 - Ann A - Jan 9, 2030 1259 AM/older.ipynb",
        "1111-77 - Ann A - Dec 31, 2029 1159 PM/oldest.ipynb",
        "2222-77 - Bo Roe-Li - 10 January, 2030 905 AM - values_1_2_b.ipynb",
        "2222-77 - Bo Roe-Li - 9 January, 2030 905 AM - values.ipynb",
        "index.html",
    ) == {
        ("Ann A", "1111"): "new.ipynb",
        ("Bo Roe-Li", "2222"): "2222-77 - Bo Roe-Li - 10 January, 2030 905 AM - values_1_2_b.ipynb",
    }


@pytest.mark.parametrize(
    ("names", "students"),
    [
        ("cs_234_20301111_values cs_234_20301112_values cs_234_20301113_values", 3),
        ("hw_1_11_ann hw_1_12_bo cy", 3),
        ("2030_01_15_ann 2030_01_15_bo", 2),
        ("ann_2030_01_values bo_2030_02_values", 2),
        ("submissions/ann submissions/bo submissions/cy", 3),
        ("a/b/values_ann a/b/values_bo", 2),
        ("export/ann/values export/bo/values export/bo/values-1", 2),
        ("export/20301111 export/20301112", 2),
        ("ann/values ann/values(1) ann/Copy_of_values ann/Untitled", 1),
        ("ann/values ann/scratch bo/values", 2),
        ("doe_11_21_values doe_11_22_values-1 roe_12_23_values", 2),
    ],
)
def test_the_layout_is_decided_for_the_whole_folder(names, students, tmp_path):
    assert len(latest(tmp_path, *(f"{name}.ipynb" for name in names.split()))) == students


@pytest.mark.parametrize(
    ("names", "answers"),
    [
        ("doe_11_21_values doe_11_22_values-1", {"canvas": 1, "files": 2}),
        ("cs_1_21_values cs_1_22_values ee_2_23_values", {"canvas": 2, "files": 3}),
        ("monday/ann monday/bo friday/ann friday/cy", {"folders": 2, "files": 4}),
        ("ann late/bo late/cy", {"folders": 2, "files": 3}),
        ("in/values in/ann in/bo", {"folders": 1, "files": 3}),
        ("A_1_assignsubmission_file/a S_b_attempt_2030-01-09-23-00-00_b", {"moodle": 2}),
    ],
)
def test_an_ambiguous_folder_is_asked_about(names, answers, tmp_path):
    with pytest.raises(ModelError, match="--platform"):
        latest(tmp_path, *(f"{name}.ipynb" for name in names.split()))
    assert {platform: len(latest(tmp_path, platform=platform)) for platform in answers} == answers


def test_a_zip_is_taken_as_it_is(tmp_path, capsys):
    text = save(tmp_path / "solved.ipynb", solved()).read_text()
    with zipfile.ZipFile(tmp_path / "export.ZIP", "w") as archive:
        for name, day in {"Zoë/values-1": 2, "Zoë/values": 1, "../../al": 1}.items():
            member = zipfile.ZipInfo(f"all/{name}.ipynb", (2030, 1, day, 0, 0, 0))
            archive.writestr(member, text)
    out = tmp_path / "grades.csv"
    assert main(["grade", "values", str(tmp_path / "export.ZIP"), "--out", str(out)]) == 0
    assert {r["student"]: r["file"] for r in rows(out)} == {
        "al": "al.ipynb",
        "Zoë": "values-1.ipynb",
    }
    assert "(--platform folders)" in capsys.readouterr().out


def graded_with(folder, roster, *names):
    for name in names:
        save(folder / f"in/{name}.ipynb", blank())
    (folder / "roster.csv").write_text(roster, "utf-8")
    return grade(folder, "--roster", str(folder / "roster.csv"))


def test_canvas_gradebook_from_canvas_roster(tmp_path):
    roster = (
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7)\n"
        ",,,,,Manual Posting\n    Points Possible,,,,,10\n"
        '"Doe, Ann",42,007,ad,A,3\n"Doe, Ann",43,008,ad2,B,\n"Student, Test",99,,,A,\n'
    )
    graded_with(tmp_path, roster, "doeann_43_9001_values")
    assert [(r["id"], r["status"], r["total"]) for r in rows(tmp_path / "grades.csv")] == [
        ("42", "no submission", "0"),
        ("43", "no answers", "60"),
    ]
    assert (tmp_path / "grades-values/canvas.csv").read_text().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,values",
        "Points Possible,,,,,100",
        '"Doe, Ann",42,007,ad,A,0',
        '"Doe, Ann",43,008,ad2,B,60',
    ]


def test_moodles_participant_number_is_nobodys_id(tmp_path):
    roster = (
        "Class list\n\nFirst name;Surname;ID number;Email address\n"
        "Zoe\u0308;van Li;1;zl@example.org\nAl;Roe;41;ar@example.org\n"
    )
    graded_with(tmp_path, roster, "Zoë van Li_41_assignsubmission_file/values")
    assert (tmp_path / "grades-values/moodle.csv").read_text("utf-8").splitlines() == [
        "First name,Last name,ID number,Username,Email address,values",
        "Al,Roe,41,,ar@example.org,0",
        "Zoë,van Li,1,,zl@example.org,60",
    ]
    assert {row["ID"] for row in rows(tmp_path / "grades-values/canvas.csv")} == {""}


def test_nobody_gets_a_zero_while_a_submission_could_be_theirs(tmp_path):
    roster = "name,id,email\nAnn Doe,20301111.0,\nBo Roe,,broe@example.org\nCy Li,,\nDi Wu,,\n"
    graded = graded_with(tmp_path, roster, "cs_234_20301111_values", "broe", "li_cy", "mystery")
    assert len(graded) == 5 and graded["mystery"]["notes"] == "not matched with the roster"
    assert (graded["Di Wu"]["status"], graded["Di Wu"]["total"]) == ("no submission", "")


@pytest.mark.parametrize(
    ("roster", "names"),
    [
        ("name,id\nSid,1\nBo,2\n", ["Sid", "Bo"]),
        ("name\nFirst\nLast\nTest Student\n", ["First", "Last", "Test Student"]),
        ("first name,last name\nSid,Last\nFirst,Li\n", ["Sid Last", "First Li"]),
        ("Class list\nFirst;Last;SID\nSid;Last;1\n", ["Sid Last"]),
        ("name,nickname\nSid,Sid\nBo,\n", ["Sid", "Bo"]),
        ("name,id\nAl,1\n---,---\nName,ID\nBo,2\n", ["Al", "Bo"]),
    ],
)
def test_a_name_that_is_also_a_columns_is_a_student(roster, names, tmp_path):
    (tmp_path / "roster.csv").write_text(roster)
    assert [person.name for person in read_roster(tmp_path / "roster.csv", print)] == names


def test_a_roster_says_which_columns_it_did_not_read(tmp_path, capsys):
    graded_with(tmp_path, "Vorname;Name;E-Mail-Adresse\nAnn;Doe;ad@example.org\n", "doe")
    said = "On the roster: 1, from the columns 'Name'. Not read: 'Vorname', 'E-Mail-Adresse'."
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("Ann\nBo\n", "needs a header"),
        ("Vorname;Nachname;Note\nAnn;Doe;7,5\n", "has 'Vorname', 'Nachname', 'Note'. If the"),
        ("name,id\n", "names no students"),
        ('name,id\n"Ann,1\nBo,2\n', "line 2: a quote"),
        ("name,id\n,1\n", "line 2 has no name"),
        ("name,section\nAnn,A\nAnn,B\n", "Ann on 2 rows"),
    ],
)
def test_a_faulty_roster_is_refused(roster, message, tmp_path, capsys):
    save(tmp_path / "in/al.ipynb", blank())
    (tmp_path / "roster.csv").write_text(roster)
    assert message in refusal(tmp_path, capsys, "--roster", str(tmp_path / "roster.csv"))
