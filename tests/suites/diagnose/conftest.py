import pytest

import knowsim


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    return knowsim.run(
        assistants=[f"control:{name}" for name in ("ideal", "firehose", "lecturer", "sycophant")],
        user="control:scripted",
        analyst="control:exact",
        topics=["seasons", "fractions"],
        turns=6,
        out=tmp_path_factory.mktemp("simulated") / "run",
        progress=False,
    )
