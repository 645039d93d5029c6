"""What earlier runs left behind: the seed, finished results, and which files are the grader's."""

import contextlib
import hashlib
import itertools
import json
import secrets
import tempfile
import threading
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ldlab._support.files import write_atomically
from ldlab._support.validation import ModelError
from ldlab.course.grading.kernel import Limits, Shared
from ldlab.course.grading.launcher import Launcher
from ldlab.course.grading.scoring import Result, run_script
from ldlab.course.grading.script import Step
from ldlab.course.grading.submissions import RECORD
from ldlab.course.ledger import Ledger

_FORMAT = 1
_SAVE_SECONDS = 20  # Saving after every student would take time quadratic in the class's size.


class _Written(Ledger):
    """The grader's files, by name alone, since the table of grades lies outside the folder."""

    def name_of(self, path: Path) -> str:
        return path.name

    def digest(self, path: Path, content: bytes) -> str:
        """JupyterLab saves a notebook that was merely opened, so only its cells' text counts."""
        if path.suffix == ".ipynb":
            with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
                cells = json.loads(content)["cells"]
                content = ascii(["".join(cell["source"]) for cell in cells]).encode()
        return super().digest(path, content)


def _as_result(saved: Any) -> Result:
    result = Result(**saved)
    texts = [*result.remarks.values(), *result.problems, *result.notes]
    are_lists = isinstance(result.problems, list) and isinstance(result.notes, list)
    if not (are_lists and all(isinstance(text, str) for text in texts)):
        raise TypeError
    if not all(points >= 0 for points in result.earned.values()):
        raise ValueError
    return result


class Record:
    """Use it in a `with` block, which saves it however the run ends."""

    def __init__(self, folder: Path, seed: int | None, rerun: bool) -> None:
        self.folder, self._path = folder, folder / RECORD
        self.seed: int = secrets.randbelow(10**9)
        self._results: dict[str, Result] = {}
        self._written = _Written(folder)
        if self._path.exists():
            self._load()
        if seed is not None:
            self.seed = seed
        if rerun:
            self._results = {}

    def __enter__(self) -> "Record":
        self._save()
        return self

    def __exit__(self, *_: object) -> None:
        self._save()

    def _load(self) -> None:
        try:
            saved = json.loads(self._path.read_bytes())
            if saved["format"] > _FORMAT:
                raise ModelError(f"{self.folder} was made by a newer ldlab; choose another --out")
            self.seed, self._written = int(saved["seed"]), _Written(self.folder, saved["written"])
            self._results = {key: _as_result(result) for key, result in saved["results"].items()}
            if self.seed < 0:
                raise ValueError
        except ModelError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise ModelError(
                f"{self._path} is damaged; delete it to run the notebooks afresh, which keeps "
                "your marks"
            ) from None

    def _save(self) -> None:
        results = {key: asdict(result) for key, result in self._results.items()}
        written = self._written.digests
        saved = {"format": _FORMAT, "seed": self.seed, "written": written, "results": results}
        write_atomically(self._path, json.dumps(saved))
        self._saved_at = time.monotonic()

    def _has(self, key: str, steps: list[Step]) -> bool:
        most = {step.name: step.points for step in steps if step.points is not None}
        earned = self._results[key].earned if key in self._results else None
        return (
            earned is not None
            and earned.keys() == most.keys()
            and all(earned[name] <= points for name, points in most.items())
        )

    def results(self, scripts: Sequence[list[Step]], limits: Limits, jobs: int) -> list[Result]:
        """Code is run only once under the same tests, seed and limits."""
        # Saved records hold these keys, which depend on the reprs of Step and Limits.
        setting = limits, self.seed, version("ldlab")
        keys = [hashlib.sha256(ascii((steps, *setting)).encode()).hexdigest() for steps in scripts]
        new = {k: steps for k, steps in zip(keys, scripts, strict=True) if not self._has(k, steps)}
        with (
            tempfile.TemporaryDirectory(prefix="ldlab", ignore_cleanup_errors=True) as compiled,
            contextlib.closing(Launcher()) as launcher,
            ThreadPoolExecutor(jobs) as pool,  # Each thread only waits for a kernel.
        ):
            shared = Shared(Path(compiled), cancelled := threading.Event(), launcher)
            try:
                runs = {pool.submit(run_script, new[k], limits, self.seed, shared): k for k in new}
                bar = tqdm(as_completed(runs), total=len(runs), unit="notebook", disable=not runs)
                for run in bar:
                    self._results[runs[run]] = run.result()
                    if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                        self._save()
            finally:
                cancelled.set()
                pool.shutdown(cancel_futures=True)
        return [self._results[key] for key in keys]

    def write(self, path: Path, text: str) -> Path | None:
        """Write a file. If it held anything but our own last version, return where that is kept."""
        content, kept = text.encode(), None
        present = path.read_bytes() if path.exists() else b""
        is_same = self._written.digest(path, present) == self._written.digest(path, content)
        if present and not is_same and not self._written.wrote(path, present):
            names = (f"{path.stem}-kept-{n}{path.suffix}" for n in itertools.count(1))
            kept = next(self.folder / name for name in names if not (self.folder / name).exists())
            write_atomically(kept, present)
        self._written.write(path, content)
        return kept

    def remove_outdated(self, folder: Path, current: Collection[str]) -> None:
        """Remove what an earlier run wrote here and nobody has changed, so that none is sent."""
        for path in folder.iterdir():
            if path.name not in current:
                self._written.remove(path)
