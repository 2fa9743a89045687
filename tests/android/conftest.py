import pytest

from export.android import EXAMPLE
from harness.jvm import Jvm


@pytest.fixture(scope="session")
def android_tools():
    tools = EXAMPLE.parent / ".tools/android"
    if not (tools / "installed").exists():
        pytest.skip("needs .ci/install-android")
    return tools


@pytest.fixture(scope="session")
def jvm(android_tools, tmp_path_factory):
    return Jvm(tmp_path_factory.mktemp("classes"))
