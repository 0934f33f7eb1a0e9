import pytest

from scripts import GENERATED


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_generated_files_are_up_to_date(path):
    assert path.read_text("utf-8") == GENERATED[path](), "Stale: run `python -m scripts`."
