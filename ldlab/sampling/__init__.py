"""The sampled route: simulate or record episodes, then estimate from what the agent saw.

It shares no arithmetic with the closed forms. `values.estimated` gives TD(λ) and MC: from lstd.py,
or for a stochastic or traced memory from replay.py. See docs/samples.md.
"""

from ldlab.sampling.discrepancies import Estimate, discrepancy, gvd
from ldlab.sampling.episodes import Episodes
from ldlab.sampling.interaction import from_gymnasium
from ldlab.sampling.recording import from_arrays
from ldlab.sampling.simulation import rollouts
from ldlab.sampling.tables import from_table
from ldlab.sampling.values import gvf, mc, td

__all__ = [
    "Episodes",
    "Estimate",
    "discrepancy",
    "from_arrays",
    "from_gymnasium",
    "from_table",
    "gvd",
    "gvf",
    "mc",
    "rollouts",
    "td",
]
