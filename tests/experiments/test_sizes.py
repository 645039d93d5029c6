import numpy as np
import pytest
from matplotlib.figure import Figure

import ldlab


def test_heaven_hell_needs_three_memory_states(tmp_path):
    ldlab.write_pomdp(ldlab.envs.heaven_hell(), tmp_path / "mine.POMDP")
    found = ldlab.memory_needed(tmp_path / "mine.POMDP", [3, 1], seeds=1, progress=False)
    assert found.enough == 3 and "3 memory states" in repr(found)
    best = found.agents[3]
    earned = ldlab.expected_return(found.model, best.policy, best.memory)
    assert earned == pytest.approx(0.95**7, rel=1e-3)  # four steps' detour, then four to heaven
    ax = found.plot(ax=Figure().add_subplot())
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [(1, found.returns[1][0]), (3, earned)])
    assert found._repr_png_()[0].startswith(b"\x89PNG")


def test_too_little_memory_is_not_called_enough():
    found = ldlab.memory_needed("heaven-hell", [1], seeds=1, progress=False)
    assert found.enough is None and "No size up to 1" in repr(found)


def test_no_memory_is_enough_where_nothing_can_be_gained():
    model = ldlab.envs.heaven_hell()
    found = ldlab.memory_needed(model.replace(R=1 + 0 * model.R), [1], seeds=1, progress=False)
    assert found.enough == 1
