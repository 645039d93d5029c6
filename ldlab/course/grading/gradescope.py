"""An autograder for Gradescope: the archive to upload, and what it runs for each submission."""

import io
import json
import time
import zipfile
import zlib
from pathlib import Path
from typing import Any

from ldlab._support.files import write_atomically
from ldlab.course.assignments.master import read_master
from ldlab.course.grading.feedback import final_words
from ldlab.course.grading.grades import choose_notebook
from ldlab.course.grading.kernel import Limits
from ldlab.course.grading.layouts import Student
from ldlab.course.grading.scoring import run_script
from ldlab.course.grading.submissions import Handed, files_under
from ldlab.course.grading.tables import all_notes
from ldlab.course.grading.text import number
from ldlab.course.requirements import declared

# By default Gradescope gives half a CPU, and after ten minutes by the clock it ends the run with a
# score of 0. The other two minutes are for starting Python and stopping the last cell.
_RUNNING_SECONDS = 8 * 60

_PACKAGE = Path(__file__).parents[2]
_SETUP = f"""\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
if ! python3 -c "import ensurepip" 2>/dev/null; then
    apt-get update
    apt-get install -y python3 python3-venv
fi
# Gradescope's own Python may be too old for ldlab. uv then fetches a newer one.
python3 -m venv installer
installer/bin/pip install --quiet uv
installer/bin/uv venv --python ">=3.11" environment
installer/bin/uv pip install --compile-bytecode --python environment -r requirements.txt
# A missing package should stop the build now, and not the first student's submission.
environment/bin/python -c "import {__spec__.name}"
"""
_RUN = f"""\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
export PATH="$PWD/source/environment/bin:$PATH" PYTHONPATH="$PWD/source"
exec python3 -m {__spec__.name}
"""


def autograder(master: Path) -> bytes:
    """It carries this very copy of ldlab, and so grades as `ldlab grade` does here."""
    requirements = "".join(f"{needed}\n" for needed in declared() + declared("grading"))
    files = {
        "setup.sh": _SETUP.encode(),
        "run_autograder": _RUN.encode(),
        "requirements.txt": requirements.encode(),
        f"master/{master.name}": master.read_bytes(),
    }
    for path in files_under(_PACKAGE):
        files[path.relative_to(_PACKAGE.parent).as_posix()] = path.read_bytes()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)  # undated, so that the same master gives the same bytes
            member.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def results(root: Path) -> dict[str, Any]:
    """The content of results.json for the submission under `root`."""
    deadline = time.monotonic() + _RUNNING_SECONDS
    (path,) = (root / "source/master").iterdir()
    master = read_master(path)
    files = files_under(root / "submission")
    handed = sorted((Handed(0, f.stat().st_mtime, f, False, f.name) for f in files), reverse=True)
    grade = choose_notebook(Student(""), handed, [master])
    if grade.script:
        seed = zlib.crc32(path.read_bytes())  # the same for the whole class
        grade.result = run_script(grade.script.steps, Limits(), seed, deadline=deadline)
    remarks = grade.result.remarks
    lines = [] if grade.status == "ok" else [f"About your file: {grade.status}."]
    lines += [f"{name}: {text}" for name, text in remarks.items() if name not in master.tests]
    if master.written:
        lines.append(f"Another {number(sum(master.written.values()))} points are marked by hand.")
    tests = [
        {
            "name": master.labels[name],
            "score": grade.points(name),
            "max_score": most,
            "output": final_words(remarks.get(name, "")),
        }
        for name, most in master.tests.items()
    ]
    return {
        "score": round(grade.score, 2),
        "output": "\n".join(lines),
        # These hold students' file names and errors, which Gradescope must not read as HTML.
        "output_format": "text",
        "test_output_format": "text",
        "tests": tests,
        "extra_data": {"notes": all_notes(grade)},
    }


if __name__ == "__main__":
    found = results(Path.cwd())
    print(*found["extra_data"]["notes"], sep="\n")  # Only the instructor sees what is printed.
    write_atomically("results/results.json", json.dumps(found, indent=1))
