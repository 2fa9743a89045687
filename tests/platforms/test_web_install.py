"""The web folder as the docs show it, exported by the installed wheel outside the checkout."""

import sys
from pathlib import Path

import pytest

from harness import web

pytestmark = pytest.mark.full


def test_the_wheel_exports_a_folder_in_which_the_docs_examples_run(
    tool, installed, machine, example, tmp_path
):
    tool("web")
    user = machine([sys.executable], tmp_path, {"PYTHONPATH": str(installed)})
    assert (
        Path(user.python("-c", "import export; print(*export.__path__)").stdout.strip()).parent == installed
    )
    assert "Wrote web (" in user.python("-m", "export.web", "--out", "web").stdout
    web.install(tmp_path / "web")

    (tmp_path / "example.mjs").write_text(example("platforms/web.md", "In Node"))
    result = user.run("node", "example.mjs")
    assert (result.stdout, result.stderr) == ("positive\nnegative\nnull\n", "")

    (tmp_path / "example.mts").write_text(example("platforms/web.md", "In Node"))
    compiler = tool("web") / "node_modules/.bin/tsc"
    user.run(compiler, "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "example.mts")

    (tmp_path / "index.html").write_text(example("platforms/web.md", "In a page"))
    with web.start_chromium() as browser, web.visit(browser, tmp_path) as visit:
        assert visit.page.get_by_text("positive").inner_text() == "positive"
