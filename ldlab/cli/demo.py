"""ldlab demo: a lecture on a projector, or as a PDF."""

import argparse
import os

from ldlab._support.files import user_path
from ldlab.course.demos.source import NAMES, find_source, read_cells
from ldlab.course.requirements import require_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        default="lecture",
        metavar="NAME|FILE",
        help=f"{', '.join(NAMES)}, or a notebook of your own (default: lecture)",
    )
    parser.add_argument(
        "--pdf", type=user_path, metavar="FILE", help="write the slides, and serve nothing"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, default=8866, help="default 8866, or the next free one")


def run(arguments: argparse.Namespace) -> None:
    source = find_source(arguments.name)
    read_cells(source.path)  # so that a file which is no notebook is refused at once
    # Jupyter's backend would close a cell's figure at plt.show(), and a desktop's would wait.
    os.environ["MPLBACKEND"] = "agg"
    if arguments.pdf:
        from ldlab.course.demos.pdf import write_pdf  # loads the widgets, as a server need not

        print(f"Wrote {write_pdf(source, arguments.pdf)} pages to {arguments.pdf}")
        return
    require_extra("lecture")
    from ldlab.course.demos.server import serve_demos  # needs Voilà, which is optional

    choice = arguments.name if arguments.name in NAMES else str(source.path)
    serve_demos(choice, arguments.port, open_browser=not arguments.no_browser)
