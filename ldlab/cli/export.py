"""ldlab export: the course for readers with no Python."""

import argparse
from functools import partial

from ldlab._support.files import user_path
from ldlab.course.hosted import SITE_BRANCH
from ldlab.course.site.build import export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path, metavar="DIR", help="where the site goes")
    parser.add_argument(
        "--from",
        dest="course",
        type=user_path,
        metavar="COURSE",
        help="a folder of notebooks, such as `ldlab lab` makes (default: ldlab's own)",
    )
    parser.add_argument(
        "--repository",
        metavar="URL",
        help="the course's public repository, as https://github.com/OWNER/NAME[@TAG]; "
        "the notebooks then install ldlab from it, and the pages link to Colab and Binder",
    )


def run(arguments: argparse.Namespace) -> None:
    say = partial(print, flush=True)
    pages, warnings = export(arguments.folder, arguments.course, arguments.repository, say)
    for warning in warnings:
        print(f"Warning: {warning}")
    print(f"Wrote {len(pages)} pages. Start at {pages[0]}")
    if arguments.repository:
        print(f"Links to Colab work once this folder is the repository's {SITE_BRANCH} branch.")
