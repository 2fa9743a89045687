"""The app, built by hand with the tools that Gradle would call. The APK has no LiteRT, so it cannot run."""

import shutil
import zipfile

import pytest

from export.android import ASSET, EXAMPLE, android
from harness.jvm import run
from runtime.classifier import PRETRAINED

pytestmark = pytest.mark.full


def test_the_app_packages_into_a_signed_apk(android_tools, jvm, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns("build", ".*", ASSET.name))
    monkeypatch.chdir(tmp_path)
    main = android(PRETRAINED, tmp_path / "example").module / "src/main"
    manifest = main / "AndroidManifest.xml"  # Gradle takes its package from the build file
    manifest.write_text(
        manifest.read_text().replace("<manifest", '<manifest package="com.example.edgesentiment"')
    )

    run("aapt2", "compile", "--dir", main / "res", "-o", "resources.zip")
    run(
        *(
            "aapt2",
            "link",
            "resources.zip",
            "--manifest",
            manifest,
            "-A",
            main / "assets",
            "--java",
            "generated",
        ),
        *("-I", "/usr/share/android-framework-res/framework-res.apk", "-o", "unaligned.apk"),
        *("--min-sdk-version", 23, "--target-sdk-version", 36),
    )
    shutil.copytree(jvm.classes / "org", "litert/org")
    run(
        *("javac", "-source", 8, "-target", 8, "-bootclasspath", android_tools / "android.jar"),
        *("-cp", "litert", "-d", "classes", "-Xlint:all,-options,-classfile,-cast", "-Werror"),
        *tmp_path.rglob("*.java"),
    )
    run(
        "java",
        "-cp",
        android_tools / "dx.jar",
        "com.android.dx.command.Main",
        "--dex",
        "--output=classes.dex",
        "classes",
    )
    with zipfile.ZipFile("unaligned.apk", "a") as apk:
        apk.write("classes.dex")
    run("zipalign", 4, "unaligned.apk", "app.apk")
    run(
        "keytool",
        "-genkeypair",
        "-keyalg",
        "RSA",
        "-dname",
        "CN=test",
        "-keystore",
        "keys",
        "-storepass",
        "android",
    )
    run("apksigner", "sign", "--ks", "keys", "--ks-pass", "pass:android", "app.apk")

    assert "Verifies" in run("apksigner", "verify", "--verbose", "app.apk")
    badging = run("aapt", "dump", "badging", "app.apk")
    assert "launchable-activity: name='com.example.edgesentiment.MainActivity'" in badging
    assert "permission" not in badging
    with zipfile.ZipFile("app.apk") as apk:
        assert apk.read("assets/sentiment.tflite") == PRETRAINED.read_bytes()
        assert b"Ledge/sentiment/SentimentClassifier;" in apk.read("classes.dex")
        assert b"Lcom/example/edgesentiment/MainActivity;" in apk.read("classes.dex")
