"""ldlab assign: hand out a problem set."""

import argparse
from pathlib import Path

from ldlab._support.files import user_path, write_atomically
from ldlab._support.validation import ModelError
from ldlab.course.assignments.catalogue import NAMES, master_path
from ldlab.course.requirements import require_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME", help=f"{', '.join(NAMES)}, or your own master's .ipynb")
    add("folder", nargs="?", type=user_path, metavar="DIR", help="where to write it")
    add("--list", action="store_true", help="name the problem sets, one a line")
    add("--master", action="store_true", help="write the master, with solutions and rubrics")
    add("--repository", metavar="URL", help="add a cell that installs ldlab from there, for Colab")
    add("--gradescope", action="store_true", help="also write an autograder, NAME-autograder.zip")


def _for_the_class(source: Path, stem: str, arguments: argparse.Namespace) -> dict[str, bytes]:
    require_extra("grading")
    import nbformat

    from ldlab.course.assignments.handout import handout
    from ldlab.course.assignments.master import read_master

    notebook = handout(read_master(source), arguments.repository)
    files = {f"{stem}.ipynb": (nbformat.writes(notebook) + "\n").encode()}
    if arguments.gradescope:
        from ldlab.course.grading.gradescope import autograder

        files[f"{stem}-autograder.zip"] = autograder(source)
    return files


def run(arguments: argparse.Namespace) -> None:
    if arguments.list:
        print(*NAMES, sep="\n")
        return
    if arguments.folder is None:
        raise ModelError("give a problem set and a folder, as in `ldlab assign values handout`")
    source, folder = master_path(arguments.name), arguments.folder
    if folder.exists() and not folder.is_dir():
        raise ModelError(f"{folder} is a file; the problem set needs a folder")
    stem = source.stem.removesuffix("-master")
    if not arguments.master:
        files = _for_the_class(source, stem, arguments)
    elif arguments.repository is not None or arguments.gradescope:
        raise ModelError("--repository and --gradescope are for the handout; leave out --master")
    else:
        files = {f"{stem}-master.ipynb": source.read_bytes()}
    for name, content in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise ModelError(
                f"{folder / name} exists and may hold work; move it, or choose another folder"
            )
    for name, content in files.items():
        write_atomically(folder / name, content)
        warning = "" if name == f"{stem}.ipynb" else ", which holds the solutions"
        print(f"Wrote {folder / name}{warning}")
