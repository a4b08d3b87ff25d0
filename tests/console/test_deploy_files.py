"""The files in deploy/ name only commands, options and settings that exist."""

import re
import shlex

import yaml
from django.core.management import get_commands, load_command_class

from tests.service import ROOT

DEPLOY = ROOT / "deploy"


def test_every_command_line_parses():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"].values()
    lines = [service["command"] for service in services if service["image"] == "memory-console"]
    lines.append(yaml.safe_load((DEPLOY / "Dockerfile").read_text().partition("\nCMD ")[2]))
    for unit in DEPLOY.glob("systemd/*.service"):
        line = re.search("^ExecStart=(.*)", unit.read_text(), re.MULTILINE)[1]
        lines.append(shlex.split(line.replace("%i", "8000" if "web" in unit.name else "quick"))[1:])
    assert {name for name, *_ in lines} == {"serve", "migrate", "web", "worker", "scheduler"}
    for name, *arguments in lines:
        load_command_class(get_commands()[name], name).create_parser("memory-console", name).parse_args(arguments)


def test_every_setting_is_in_the_manual():
    used = {
        name for file in DEPLOY.rglob("*") if file.is_file() for name in re.findall(r"MEMORY_\w+", file.read_text())
    }
    assert {"MEMORY_DATA_DIR"} <= used <= set(re.findall(r"MEMORY_\w+", (ROOT / "docs/settings.md").read_text()))
