"""The one runner, for the sweep and the studies: in parallel, with each run saved as it arrives."""

import itertools
import os
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path
from pickle import PicklingError
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ldlab._support.files import clear_drafts
from ldlab._support.validation import ModelError, as_count, as_path
from ldlab.experiments import store
from ldlab.experiments.fingerprint import fingerprint

FOLDER = "ldlab-runs"
_MOST_NAMED = 10  # failed runs, in one message

Key = tuple[str, Path]


class Job(NamedTuple):
    """One run. `call()` makes its result, of plain numbers, strings, lists and dicts.

    title: what messages call it.
    path: where it is saved, within the runner's folder.
    settings: all that decides the result, which a saved run must match.
    batch: neighbours with the same batch, other than None, go to one core, and so compile once.
    """

    title: str
    path: Path
    settings: dict[str, Any]
    call: Callable[[], Any]
    batch: Hashable = None

    @property
    def key(self) -> Key:
        """Jobs with the same key are run once."""
        return self.title, self.path


class _Outcome(NamedTuple):
    key: Key
    result: Any = None
    error: str = ""


class Runner:
    """Makes the runs that `folder` lacks, on `jobs` cores (-1: all) or on joblib's Dask backend."""

    def __init__(
        self, folder: str | os.PathLike[str] = FOLDER, jobs: int = -1, progress: bool = True
    ) -> None:
        self.folder, self.progress = as_path("folder", folder), progress
        self.jobs = -1 if isinstance(jobs, int) and jobs == -1 else as_count("jobs", jobs, 1)

    def map(
        self, function: Callable[..., Any], cells: Iterable[tuple[Any, ...]], together: int = 0
    ) -> dict[tuple[Any, ...], Any]:
        """`{cell: function(*cell)}`, for a study. A cell is a tuple of strings and numbers.

        Neighbouring cells whose first `together` entries agree go to one core.
        """
        cells, code = list(cells), fingerprint(function)
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        jobs = [
            Job(
                f"{name}({', '.join(map(repr, cell))})",
                store.call_path(name, code, cell),
                {"function": name, "code": code, "arguments": list(cell)},
                partial(function, *cell),
                cell[:together] or None,
            )
            for cell in cells
        ]
        return dict(zip(cells, self.complete(jobs, code), strict=True))

    def complete(self, jobs: Sequence[Job], code: str = "") -> list[Any]:
        """Each job's result. A job that raises is reported once the others are made and saved.

        `code` is a fingerprint of the user's code. When it changes, new workers are started, since
        the old ones hold the modules as they were.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        for written_to in (self.folder, *self.folder.glob("*/*/")):
            clear_drafts(written_to)
        by_key = {job.key: job for job in jobs}
        results = dict(self._saved(by_key.values()))
        missing = [job for key, job in by_key.items() if key not in results]

        failures: list[tuple[str, str]] = []
        total, done, hidden = len(by_key), len(results), not self.progress
        # Runs differ tenfold in length, so the time left is judged from all so far: no smoothing.
        with tqdm(total=total, initial=done, unit="run", smoothing=0, disable=hidden) as bar:
            for key, result, error in self._outcomes(missing, code) if missing else ():
                job = by_key[key]
                if error:
                    if self.progress and not failures:
                        bar.write(f"{job.title} failed; the others go on.\n{error}", sys.stderr)
                    failures.append((job.title, error))
                else:
                    store.save(self.folder / job.path, job.settings, result)
                    results[key] = result
                bar.update()
        if failures:
            raise ModelError(_message(failures, total, self.folder))
        return [results[job.key] for job in jobs]

    def _saved(self, jobs: Iterable[Job]) -> Iterator[tuple[Key, Any]]:
        for job in jobs:
            try:
                yield job.key, store.load(self.folder / job.path, job.settings)
            except FileNotFoundError:
                continue
            except store.DamagedRun as problem:
                print(f"{problem}; running it again", file=sys.stderr)

    def _outcomes(self, jobs: list[Job], code: str) -> Iterator[_Outcome]:
        """In the order that they finish."""
        batches = itertools.groupby(jobs, lambda job: job.batch or job.key)
        parallel = Parallel(
            n_jobs=self.jobs,
            batch_size=1,
            return_as="generator_unordered",
            initializer=_start_worker,
            initargs=(os.getpid(), code),
        )
        with warnings.catch_warnings():
            # joblib takes JAX's compiled code for a leak and swaps the worker, which loses nothing.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            try:
                for outcomes in parallel(
                    delayed(_attempt_all)(list(batch)) for _, batch in batches
                ):
                    yield from outcomes
            except PicklingError as error:
                raise ModelError(
                    "a function uses something that cannot be sent to another process, such as an "
                    "open file; make that inside the function, or use jobs=1"
                ) from error
            except BrokenExecutor as error:
                raise ModelError(
                    "a worker died, perhaps for lack of memory or of a module that a function "
                    f"needs; the finished runs are saved in {self.folder}, so try again with jobs=1"
                ) from error


def _start_worker(parent: int, code: str) -> None:
    """End this worker with the process that made it, which cannot tidy up if it is killed.

    `code` is here only because joblib keeps its workers for as long as these arguments stay equal.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _attempt_all(jobs: list[Job]) -> list[_Outcome]:
    """It touches no file, so it can run on any machine."""
    outcomes = []
    # More threads would only slow such small solves, and could change their rounding.
    with threadpool_limits(1):
        for job in jobs:
            try:
                outcomes.append(_Outcome(job.key, store.as_saved(job.call())))
            except (Exception, SystemExit):
                outcomes.append(_Outcome(job.key, error=traceback.format_exc()))
    return outcomes


def _message(failures: list[tuple[str, str]], total: int, folder: Path) -> str:
    lines = [f"{len(failures)} of {total} runs failed:"]
    lines += [f"  {title}: {error.splitlines()[-1]}" for title, error in failures[:_MOST_NAMED]]
    if len(failures) > _MOST_NAMED:
        lines.append(f"  and {len(failures) - _MOST_NAMED} more")
    lines.append(f"The others are saved in {folder}, and will not be run again. The first failure:")
    return "\n".join([*lines, failures[0][1].rstrip()])
