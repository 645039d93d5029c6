"""Episodes from a flat table, with a row for each step: which rows make one, and how it ends."""

import re
import warnings
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ldlab._support.validation import as_count
from ldlab.sampling.columns import ENDINGS, PERHAPS_MISSING, Column, letters, read_columns
from ldlab.sampling.episodes import Episodes
from ldlab.sampling.recording import from_arrays

# Columns within each of whose values the episodes may be numbered afresh
_OWNER = re.compile(r"(subject|subj|participant|user|session|run|seed|worker|env)(id|index|no)?")
_SOUNDS_LIKE_AN_ENDING = re.compile(
    r"done|termin|trunc|timed?out|limit|finish|^(is)?(end|cut|final)|(end|ended|over|last)$"
)
_CUT_WORDS = {"timeout", "timedout", "timelimit", "truncated", "truncation", "cut", "cutshort"}
_RESTARTS = "If episode numbers start again for each subject or run, head that column 'subject'"
# If this share of the episodes has the greatest length, a time limit is suspected. A lower share
# finds more limits, and gives more false warnings.
_SUSPECT_SHARE = 0.05


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


def _changes(cells: np.ndarray) -> np.ndarray:
    """Which rows differ from the one above."""
    return np.append(True, cells[1:] != cells[:-1])


def _rows_by(*keys: np.ndarray) -> list[np.ndarray]:
    groups: dict[Any, list[int]] = {}
    for row, key in enumerate(zip(*keys, strict=True)):
        groups.setdefault(key, []).append(row)
    return [np.array(rows) for rows in groups.values()]


def _divides(column: Column, numbers: np.ndarray) -> bool:
    """Does an episode's number occur with two of this column's values?"""
    filled = column.cells != ""
    pairs = set(zip(numbers[filled], column.cells[filled], strict=True))
    return len(pairs) > len(set(numbers[filled]))


def _check_resumed(episode: Column, keys: list[np.ndarray], others: list[Column]) -> None:
    """With no column of steps, a number that comes back may be that of another episode."""
    begins = np.any([_changes(key) for key in keys], axis=0)
    if begins.mean() > 2 / 3:
        return  # the rows take turns, as those of environments run side by side do
    seen = set()
    for row in np.flatnonzero(begins).tolist():
        if (key := tuple(column[row] for column in keys)) in seen:
            words = f": episode {episode.cells[row]} comes back after other episodes"
            advice = f"{_RESTARTS}; if episodes are interleaved, add a column 'step'"
            for column in others:
                changes = _changes(column.cells)
                if changes[row] and begins[changes].all() and changes.sum() < begins.sum():
                    raise episode.fault(row, f"{words}, with another {column.header!r}. {advice}")
            _warn(str(episode.fault(row, f"{words}, and is read as one episode. {advice}")))
            return
        seen.add(key)


def _in_order_of_steps(episodes: list[np.ndarray], step: Column) -> list[np.ndarray]:
    times = step.numbers(np.arange(len(step.cells)), "step")
    episodes = [rows[times[rows].argsort(kind="stable")] for rows in episodes]
    for rows in episodes:
        for before, after in pairwise(rows):
            if times[after] != times[before] + 1:
                words = f": in its episode, step {times[after]:g} follows step {times[before]:g}"
                is_repeated = times[after] == times[before]
                raise step.fault(after, f"{words}. {_RESTARTS}" if is_repeated else words)
    return episodes


def _episode_rows(columns: dict[str, Column], others: list[Column]) -> list[np.ndarray]:
    """The rows of each episode, in order."""
    every_row = np.arange(len(columns["action"].cells))
    if episode := columns.get("episode"):
        episode.cells[[bool(PERHAPS_MISSING.fullmatch(cell)) for cell in episode.cells]] = ""
        episode.require(every_row, "episode")
        episode.warn_of_twins("episode")
        keys = [episode.cells]
        for column in others:
            if _OWNER.fullmatch(letters(column.header)) and _divides(column, episode.cells):
                column.require(every_row, column.header)
                column.warn_of_twins(column.header)
                keys.append(column.cells)
        if "step" not in columns:
            _check_resumed(episode, keys, others)
    else:
        # As in D4RL: a flag ends an episode, unless a final observation follows it.
        over = np.any([columns[name].flags() for name in ENDINGS if name in columns], axis=0)
        acts = columns["action"].cells != ""
        keys = [np.append(0, (over | ~acts)[:-1] & acts[1:]).cumsum()]
    episodes = _rows_by(*keys)
    return _in_order_of_steps(episodes, columns["step"]) if "step" in columns else episodes


def _are_blank(column: Column, last: np.ndarray) -> np.ndarray:
    """Which `last` rows hold nothing. A word such as None is a name if other rows use it too."""
    words = set(column.cells[last]) - set(np.delete(column.cells, last))
    blank = {"", *filter(PERHAPS_MISSING.fullmatch, words)}
    return np.array([cell in blank for cell in column.cells[last]])


def _final_rows(columns: dict[str, Column], last: np.ndarray) -> np.ndarray:
    """Which of the episodes' `last` rows hold no step, but at most a final observation."""
    action, reward = columns["action"], columns["reward"]
    unpaid = _are_blank(reward, last) | np.isin(reward.cells[last], ("0", "-0"))
    for row in last[(action.cells[last] == "") & ~unpaid]:
        raise reward.fault(
            row,
            " has a reward, but no action. A row holds what was seen, what was then done and what "
            "that paid, so a reward that was logged on arrival belongs a row higher. "
            "If this is a row of totals, delete it",
        )
    return _are_blank(action, last) & unpaid


def _flagged(column: Column, episodes: list[np.ndarray], lengths: np.ndarray) -> np.ndarray:
    """Which episodes carry this flag: on their last step, on a final row or on every row."""
    flags, found = column.flags(), []
    for rows, length in zip(episodes, lengths, strict=True):
        marks = flags[rows]
        found.append(marks.any())
        if marks[: max(length - 1, 0)].any() and not marks.all():
            raise column.fault(
                rows[marks.argmax()],
                f" ends its episode, by the column {column.header!r}, but more steps follow. "
                f"{_RESTARTS}; if {column.header!r} means something else, rename it",
            )
    return np.array(found)


def _endings(flags: dict[str, np.ndarray], at_horizon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which episodes are known to have ended, and which met a limit and may have ended there."""
    limited, none = at_horizon | flags.get("truncated", False), np.zeros_like(at_horizon)
    if "ended" in flags:
        return flags["ended"], none
    done = flags.get("done", np.ones_like(at_horizon))
    if (limited & ~done).any():  # so a limit does not set the flag
        return done, none
    if "done" in flags and "truncated" in flags and limited.any():
        _warn(
            "every truncated episode is also done, and is taken to have been cut short; if 'done' "
            "means that it reached its end, head that column 'terminated'"
        )
    return done & ~limited, limited


def _told_by_final(log: Episodes, unsure: np.ndarray) -> Episodes:
    """Did the `unsure` episodes end at their limit? Their final observation may tell."""
    assert log.final is not None
    endings = log.final[log.ended & (log.final >= 0) & (log.lengths > 0)]
    if np.isin(endings, log.observations).any():
        # An ending can look like any other observation, so it is not safe to bootstrap from one.
        return replace(log, final=np.where(unsure, -1, log.final))
    return replace(log, ended=log.ended | (unsure & np.isin(log.final, endings)))


def _warn_of_other_flags(others: list[Column], last: np.ndarray, stated: bool) -> None:
    """An ignored column may say how episodes end. `last` are their last steps and final rows.

    `stated` is whether a flag or the horizon has said so already.
    """
    for column in others:
        if column.holds_flags():
            flags = column.flags()
            only_last = not np.delete(flags, last).any() and len(last) < len(flags) and not stated
            named_so = _SOUNDS_LIKE_AN_ENDING.search(letters(column.header))
            suspect = flags.any() and (named_so or only_last)
        else:
            suspect = not _CUT_WORDS.isdisjoint(map(letters, set(column.cells[last])))
        if suspect:
            _warn(
                f"the column {column.header!r} is ignored, but may say how episodes end; if so, "
                "give a column 'terminated' or 'truncated' of true and false"
            )


def _warn_of_time_limit(log: Episodes, flags: dict[str, np.ndarray]) -> None:
    longest = log.lengths.max()
    count = int((log.lengths == longest).sum())
    if "done" in flags and (count == len(log) or not log.ended.all()):
        return
    if count > max(2, _SUSPECT_SHARE * len(log)):
        _warn(
            f"{count} episodes stop after exactly {longest} steps, and are taken to have ended. "
            f"If a time limit cut them short, set the horizon to {longest}; "
            "if not, a column 'ended' silences this"
        )


def _pieces(values: np.ndarray, lengths: np.ndarray) -> list[list[Any]]:
    listed = values.tolist()
    return [listed[start:end] for start, end in pairwise([0, *lengths.cumsum()])]


def from_table(table: Any, *, gamma: float, horizon: int | None = None) -> Episodes:
    """Episodes from the columns episode, observation, action and reward. See docs/samples.md.

    A row says what was seen, what was then done and what that paid. An episode's last row may hold
    its final observation alone. Rows are taken in order, or by a column `step` if there is one.

    Args:
        table: the path of a CSV file, a data frame, or a dict of columns.
        gamma: the discount.
        horizon: episodes of this many steps or more met a time limit. A column `terminated` or
            `truncated` can say so instead. Otherwise every episode is taken to have ended.
    """
    limit = np.inf if horizon is None else as_count("horizon", horizon, 1)
    columns, others = read_columns(table)
    episodes = _episode_rows(columns, others)
    last = np.array([rows[-1] for rows in episodes])
    has_final_row = _final_rows(columns, last)
    lengths = np.array([len(rows) for rows in episodes]) - has_final_row
    flags = {
        name: _flagged(columns[name], episodes, lengths) for name in ENDINGS if name in columns
    }
    ended, unsure = _endings(flags, lengths >= limit)

    observation, rows = columns["observation"], np.concatenate(episodes)
    has_final = has_final_row & ~_are_blank(observation, last)
    # This refuses a line of notes below the table, which looks like an episode with no steps.
    observation.require(last[lengths == 0], "observation")
    seen = rows[~np.isin(rows, last[has_final_row & ~has_final])]
    acted = rows[~np.isin(rows, last[has_final_row])]
    log = from_arrays(
        _pieces(observation.labels(seen, "observation"), lengths + has_final),
        _pieces(columns["action"].labels(acted, "action"), lengths),
        _pieces(columns["reward"].numbers(acted, "reward"), lengths),
        ended=ended.tolist(),
        gamma=gamma,
    )
    if not {"ended", "truncated"} <= set(flags):
        last_steps = acted[lengths.cumsum()[lengths > 0] - 1]
        _warn_of_other_flags(others, np.union1d(last, last_steps), bool(flags or horizon))
    if horizon is None and not {"ended", "truncated"} & set(flags):
        _warn_of_time_limit(log, flags)
    return _told_by_final(log, unsure)
