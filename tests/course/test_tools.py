"""ldlab doctor."""

import json
import re

import jax
import pytest

from ldlab.cli import doctor, main
from ldlab.course import requirements


def faults(check):
    return [finding for finding in check() if finding.remedy]


@pytest.mark.slow
def test_this_installation_is_healthy(capsys):
    assert main(["doctor"]) == 0, capsys.readouterr().out


def test_an_old_package_is_named_with_its_remedy(monkeypatch, capsys):
    real = requirements.metadata.version
    monkeypatch.setattr(
        requirements.metadata, "version", lambda n: "7.6" if n == "ipywidgets" else real(n)
    )
    monkeypatch.setattr(doctor, "CHECKS", {"versions": doctor.versions})
    assert main(["doctor"]) == 1
    assert re.search(r"ipywidgets is 7.6.*\n.*pip install \"ipywidgets", capsys.readouterr().out)


def test_a_requirement_for_some_pythons_belongs_to_no_extra(monkeypatch):
    listed = ["a", "b; python_version >= '3'", "c; python_version < '3'", "d; extra == 'lecture'"]
    monkeypatch.setattr(requirements.metadata, "requires", lambda _: listed)
    assert list(map(str, requirements.declared())) == ["a", "b"]
    assert list(map(str, requirements.declared("lecture"))) == ["d"]


@pytest.mark.filterwarnings("ignore:Explicitly requested dtype")
def test_float32_is_noticed():
    jax.config.update("jax_enable_x64", False)
    try:
        assert "jax_enable_x64" in faults(doctor.float64)[0].remedy
    finally:
        jax.config.update("jax_enable_x64", True)


@pytest.mark.slow
def test_a_broken_kernel_and_a_stale_extension_are_noticed(tmp_path, monkeypatch):
    kernel = tmp_path / "kernels" / "python3"
    extension = tmp_path / "labextensions" / "@jupyter-widgets" / "jupyterlab-manager"
    for folder in (kernel, extension):
        folder.mkdir(parents=True)
    spec = {"argv": [str(tmp_path / "gone")], "display_name": "old", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    (extension / "package.json").write_text('{"version": "3.1.0"}')
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    assert "ipykernel install" in faults(doctor.kernel)[0].remedy
    assert "3.1.0" in faults(doctor.widget_extension)[0].seen
