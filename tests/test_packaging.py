"""ldlab as it is installed outside the checkout."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
import yaml
from conftest import ROOT

from ldlab.course.lessons import notebooks


@pytest.mark.slow
def test_a_wheel_carries_the_course_and_every_file_of_the_package(tmp_path):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT]
    subprocess.run([*install, "--no-build-isolation", "--no-compile"], check=True)
    for path in (ROOT / "ldlab").rglob("*.*"):
        if not {"__pycache__", ".ipynb_checkpoints"} & set(path.parts):
            assert (site / path.relative_to(ROOT)).exists()
    environment = os.environ | {"PYTHONPATH": str(site)}
    asking = "from ldlab.course.site.pages import shipped_course; print(shipped_course())"
    found = subprocess.check_output([sys.executable, "-c", asking], cwd=tmp_path, env=environment)
    assert found.decode().strip() == str(site / "ldlab" / "notebooks")
    guides = {path.name for path in (site / "ldlab" / "docs").glob("*.md")}
    assert guides == {path.name for path in (ROOT / "docs").glob("*.md")}
    assert (site / "ldlab" / "figures" / "fig2_policy_gradient.png").is_file()

    (site / "ldlab" / "notebooks" / "99_only_in_the_wheel.ipynb").write_text("{}")
    command = [sys.executable, "-m", "ldlab", "lab", "course", "--copy-only"]
    subprocess.run(command, check=True, cwd=tmp_path, env=environment)
    copied = sorted(path.name for path in (tmp_path / "course").glob("*.ipynb"))
    assert copied == sorted([*(path.name for path in notebooks()), "99_only_in_the_wheel.ipynb"])


def test_conda_and_pip_agree_on_versions():
    pip = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    conda = yaml.safe_load((ROOT / "environment.yml").read_text("utf-8"))["dependencies"]
    bounded = {re.sub("-base|-core", "", line) for line in conda if "<" in line}
    assert bounded and bounded <= set(pip)
