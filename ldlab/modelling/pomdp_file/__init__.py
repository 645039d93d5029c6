"""Cassandra's .POMDP format. docs/models.md describes it."""

from ldlab.modelling.pomdp_file.reader import read_pomdp
from ldlab.modelling.pomdp_file.writer import write_pomdp

__all__ = ["read_pomdp", "write_pomdp"]
