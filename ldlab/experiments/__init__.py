"""Compare learners: the paper's, their controls and your own. See docs/experiments.md."""

from ldlab.experiments.reports import report
from ldlab.experiments.results import Results, load_results
from ldlab.experiments.running import sweep
from ldlab.experiments.without_model import logged_episodes

__all__ = ["Results", "load_results", "logged_episodes", "report", "sweep"]
