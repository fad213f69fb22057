"""Many claims: from an iterable or a file, on this machine or a Dask cluster."""

from argllm_graph.batch.files import Tally, verify_file
from argllm_graph.batch.inputs import read_rows
from argllm_graph.batch.many import averify_many, verify_many
from argllm_graph.batch.rows import Result, Row
from argllm_graph.models.cache import SQLiteCache

__all__ = ["Result", "Row", "SQLiteCache", "Tally", "averify_many", "read_rows", "verify_file", "verify_many"]
