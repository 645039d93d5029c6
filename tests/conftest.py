import gc
import os
import tempfile
from pathlib import Path

import built_site
import jax.monitoring
import pytest
from hypothesis import HealthCheck, settings
from kernels import fork_nbvals_kernels

gc.set_threshold(20_000)  # imports and tracing make many objects that are not garbage
settings.register_profile(
    "ldlab",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("ldlab")

ROOT = Path(__file__).parent.parent
SITE_TESTS = "tests/course/test_site.py"
WORTH_KEEPING = 0.1  # seconds of compiling; a quicker function is compiled again, and not saved
# XLA's older code generator, with fewer of LLVM's passes. Other versions of JAX lack the choice.
QUICK_COMPILING = [
    "--xla_cpu_use_fusion_emitters=false",
    "--xla_backend_optimization_level=1",
    "--xla_llvm_disable_expensive_passes=true",
]


def pytest_configure(config):
    """Compiling is a third of the work. Workers, kernels and commands inherit these settings."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="ldlab-compiled-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ[built_site.CLONE] = os.path.join(folder.name, "clone")
        os.environ["JAX_COMPILATION_CACHE_DIR"] = folder.name
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = str(WORTH_KEEPING)
        # JAX compiles again if it meets a half-written entry, but nbval would see its warning.
        os.environ["PYTHONWARNINGS"] = "ignore:Error reading persistent compilation cache"
        os.environ["OMP_NUM_THREADS"] = "1"  # every core already has a worker
        if (0, 7) <= jax.__version_info__ < (0, 11):
            os.environ.setdefault("XLA_FLAGS", " ".join(QUICK_COMPILING))
    jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
    jax.config.update("jax_persistent_cache_min_compile_time_secs", WORTH_KEEPING)
    fork_nbvals_kernels(config)


def pytest_collection_modifyitems(items):
    """Lessons and files with slow tests go first, so that no core waits for one at the end.

    The site's tests are the last of those, so that it has time to be built.
    """
    slow = {item.path for item in items if any(map(item.get_closest_marker, ("slow", "browser")))}
    items.sort(key=lambda item: item.nodeid.startswith(SITE_TESTS))
    items.sort(key=lambda item: (item.path.suffix != ".ipynb", item.path not in slow))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node, ids):
    if any(name.startswith(f"{SITE_TESTS}::test_a_lesson_") for name in ids):
        built_site.start_in_background(node.config)


def pytest_collection_finish():
    gc.freeze()  # or every collection of garbage would walk all that the tests import


@pytest.fixture(scope="session")
def shared_data():
    """Other people's model files, which cannot be kept in this repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data, with the public .POMDP files, is absent")
    return folder


def pytest_runtest_setup(item):
    if item.get_closest_marker("browser"):
        from browser import find_chromium

        if not find_chromium():
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop("no Chromium on PATH; install it, or set LDLAB_CHROMIUM to Chrome's path")


@pytest.fixture
def compilations():
    """A list that gains an entry whenever JAX compiles something."""
    _COMPILATIONS.clear()
    return _COMPILATIONS


_COMPILATIONS = []
jax.monitoring.register_event_duration_secs_listener(
    lambda event, *_, **__: _COMPILATIONS.append(event) if "backend_compile" in event else None
)
