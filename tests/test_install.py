import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_all_of_the_package_and_nothing_else_and_runs_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
        archive.extractall(tmp_path / "site")
    sources = (path for path in (ROOT / "knowsim").rglob("*") if path.is_file())
    assert packed == {path.relative_to(ROOT).as_posix() for path in sources if path.suffix != ".pyc"}

    code = (
        "import sys; sys.path.insert(0, 'site'); import knowsim; from knowsim._cli import main;"
        "assert 'site' in knowsim.__file__;"
        "main('run --topics seasons --user control:scripted --assistant control:ideal'.split())"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "3 complete" in done.stdout
