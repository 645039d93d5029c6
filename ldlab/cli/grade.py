"""ldlab grade: run the hidden tests on a folder of submissions."""

import argparse
from functools import partial
from pathlib import Path

from ldlab._support.files import user_path
from ldlab._support.validation import ModelError, as_count, as_positive
from ldlab.course.assignments.catalogue import NAMES, master_path
from ldlab.course.requirements import require_extra

_PLATFORMS = ("canvas", "moodle", "blackboard", "brightspace", "gradescope", "files", "folders")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Grading runs the students' code with your permissions. It is no sandbox."
    add = parser.add_argument
    add("name", metavar="NAME", help=f"{', '.join(NAMES)}, or your own master's .ipynb")
    add("submissions", type=user_path, metavar="SUBMISSIONS", help="a folder, a .zip or a notebook")
    add("--out", type=user_path, default=Path("grades.csv"), help="default grades.csv")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="for each cell (default 30)")
    add("--memory", type=float, default=2048, metavar="MB", help="for each student (default 2048)")
    add("--seed", type=int, help="of the hidden models (default: drawn once, then remembered)")
    add("--rerun", action="store_true", help="also run the notebooks that have not changed")
    add("--platform", choices=_PLATFORMS, type=str.lower, help="how to read the files' names")
    add("--roster", type=user_path, metavar="CSV", help="the class list, to give everyone a row")
    add("--jobs", type=int, metavar="N", help="notebooks to run at once (default: one a core)")


def run(arguments: argparse.Namespace) -> None:
    source, out = master_path(arguments.name), arguments.out
    as_positive("--timeout", arguments.timeout)
    as_positive("--memory", arguments.memory)
    seed = None if arguments.seed is None else as_count("--seed", arguments.seed)
    jobs = None if arguments.jobs is None else as_count("--jobs", arguments.jobs, 1)
    if out.is_dir() or out.suffix.lower() != ".csv":
        raise ModelError(f"--out must name a .csv file, not {out}")
    require_extra("grading")
    from ldlab.course.assignments.master import published, read_master
    from ldlab.course.grading.batch import Options, grade_class
    from ldlab.course.grading.kernel import Limits

    limits = Limits(arguments.timeout, arguments.memory)
    options = Options(limits, seed, arguments.rerun, arguments.platform, arguments.roster, jobs)
    editions = published(arguments.name) or [read_master(source)]
    grade_class(editions, arguments.submissions, out, options, say=partial(print, flush=True))
