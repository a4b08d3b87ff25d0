import os
import re
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from console import environment
from tests.service import MANAGE, ROOT


def start(tmp_path, **variables):
    env = {**os.environ, "MEMORY_DATA_DIR": str(tmp_path / "data"), **variables}
    return subprocess.run([*MANAGE, "version"], env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MEMORY_MAX_MESSAGES", "many"),
        ("MEMORY_LOG_LEVEL", "loud"),
        ("MEMORY_SECRET_KEY", "hunter2"),
        ("MEMORY_DIGEST_KEY_FILE", "/no/such/file"),
        ("MEMORY_DATA_DIR", MANAGE[1]),
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/memory"),
        ("CELERY_BROKER_URL", "redis://:hunter2@127.0.0.1:port"),
    ],
)
def test_a_bad_value_stops_the_start_and_is_named(tmp_path, name, value):
    result = start(tmp_path, **{name: value})
    assert result.returncode == 1
    assert result.stderr.startswith(f"Cannot start: {name}")
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("value", ["0", "-1", "nan", "inf", "2 s"])
def test_a_duration_must_be_a_finite_number_above_zero(monkeypatch, value):
    monkeypatch.setenv("PAUSE", value)
    with pytest.raises(ImproperlyConfigured, match="PAUSE must be a number above 0"):
        environment.positive("PAUSE", 2.0)


def test_a_secret_can_come_from_a_file(tmp_path, monkeypatch):
    (tmp_path / "mounted").write_text("s" * 40 + "\n")
    monkeypatch.setenv("KEY_FILE", str(tmp_path / "mounted"))
    assert environment.secret("KEY", tmp_path / "made") == "s" * 40
    assert not (tmp_path / "made").exists()


def test_starts_that_race_agree_on_one_secret(tmp_path):
    with ThreadPoolExecutor(16) as pool:
        made = set(pool.map(lambda _: environment.secret("UNSET_KEY", tmp_path / "key"), range(16)))
    assert made == {(tmp_path / "key").read_text()}
    assert [file.name for file in tmp_path.iterdir()] == ["key"]


def test_the_data_folder_and_its_secrets_are_private(tmp_path):
    assert start(tmp_path).returncode == 0
    data = tmp_path / "data"
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (data, data / "secret.key", data / "digest.key")]
    assert modes == [0o700, 0o600, 0o600]
    assert (data / "secret.key").read_text() != (data / "digest.key").read_text()


def test_the_clash_with_openai_agents_is_reported(tmp_path):
    installed = tmp_path / "openai_agents-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: openai-agents\nVersion: 1.0\n")
    result = start(tmp_path, PYTHONPATH=str(tmp_path))
    assert result.returncode == 1
    assert "an environment of its own" in result.stderr


def test_the_manual_lists_exactly_the_variables_that_are_read():
    read = re.findall(r'env\.\w+\(\s*"(\w+)"', (ROOT / "console/settings.py").read_text())
    listed = re.findall(r"^\| `([A-Z_]+)` ", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert "DATABASE_URL" in read
    assert set(listed) == set(read)
