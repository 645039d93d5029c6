import argparse

from ldlab.experiments.runner import Runner
from ldlab.studies import NAMES, rerun

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m ldlab.studies", description="Rerun a study.")
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("file", help="where to write the results, as JSON")
    args = parser.parse_args()
    rerun(args.name, args.file, Runner())
