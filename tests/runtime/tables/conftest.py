import argparse

import pytest

from runtime.labelled import ReadOptions


@pytest.fixture
def parse_options():
    parser = argparse.ArgumentParser()
    ReadOptions.add_arguments(parser)
    return lambda *argv: ReadOptions.from_arguments(parser.parse_args(argv))
