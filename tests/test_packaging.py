import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
LAYERS = ("cli", "flows", "tasks", "nerc")
FORBIDDEN = {
    "flows": ("nerc.cli",),
    "tasks": ("nerc.cli", "nerc.flows"),
    "nerc": ("nerc.cli", "nerc.flows", "nerc.tasks", "prefect", "prefect_dask", "mlflow"),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_go_down_the_layers_only(layer):
    upward = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in (ROOT / layer).rglob("*.py")
        for name in imports(path)
        if any(f"{name}.".startswith(f"{other}.") for other in FORBIDDEN[layer])
    ]
    assert upward == []


def test_the_wheel_holds_every_subpackage_and_data_file(tmp_path):
    source = tmp_path / "source"
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, source / layer, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    expected = {
        path.relative_to(source).as_posix()
        if layer == "nerc"
        else f"nerc/{path.relative_to(source).as_posix()}"
        for layer in LAYERS
        for path in (source / layer).rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "import sys; from setuptools.build_meta import build_wheel; build_wheel(sys.argv[1])"
    subprocess.run([sys.executable, "-c", build, tmp_path], cwd=source, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_the_lock_names_no_host_and_satisfies_the_project():
    lock = (ROOT / "requirements.lock").read_text()
    assert "//" not in lock and "--" not in lock
    pinned = re.findall(r"^([\w.-]+)==(\S+)", lock, re.MULTILINE)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    stale = [
        str(wanted)
        for wanted in map(
            Requirement, project["dependencies"] + extras["dev"] + extras["dask"] + extras["compose"]
        )
        if not any(name == canonicalize_name(wanted.name) and pin in wanted.specifier for name, pin in pinned)
    ]
    assert stale == [], "Run make lock."
