"""The Android library on a desktop JVM, with Android's own org.json and the LiteRT wheel's kernels."""

import json
import subprocess
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from export.android import EXAMPLE, PACKAGE
from runtime.modelfile.manifest import MEMBERS, Manifest

JARS = "/usr/share/java/jna.jar:/usr/share/java/com.android.json.jar"  # from .ci/install-android


def run(*command: object, stdin: str = "") -> str:
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"{command[0]} ended with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
    return done.stdout


class Jvm:
    """Compiles into `folder`. android.jar is not on the path, so the library cannot be using it."""

    def __init__(self, folder: Path) -> None:
        self.classes = folder
        library = (EXAMPLE / "sentiment" / PACKAGE).glob("*.java")
        run("javac", "-cp", JARS, "-d", folder, *library, *Path(__file__).with_name("java").rglob("*.java"))

    def __call__(self, *arguments: object, lines: Iterable[Any] = (), language: str = "en") -> list[Any]:
        """The answers of a command of Driver.java."""
        litert = distribution("ai-edge-litert").locate_file("ai_edge_litert/libLiteRt.so")
        properties = f"-Dlitert={litert}", f"-Duser.language={language}", "-Dfile.encoding=UTF-8"
        command = "java", *properties, "-cp", f"{self.classes}:{JARS}", "edge.sentiment.Driver", *arguments
        output = run(*command, stdin="".join(f"{json.dumps(line)}\n" for line in lines))
        return [json.loads(line) for line in output.split("\n")[:-1]]

    def tokenize(self, manifest: Manifest, texts: Iterable[str], language: str = "en") -> list[Any]:
        """Each text's [ids, padded row, known words, unknown words, readable], or why it is refused."""
        members = manifest.members()
        lines = [*(json.loads(members[name]) for name in MEMBERS), *texts]
        return self("tokenize", lines=lines, language=language)
