"""Prometheus' own programs read the metrics and the example rules."""

import json
import re
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

from admin_gui.service import Host
from tests.adapter.lines import insert
from tests.needs import need

RULES = Path(__file__).parents[3] / "packaging" / "prometheus" / "alert-rules.yml"
ODD_NAME = 'Out "Ü" {1}'


def promtool(*arguments, text=""):
    command = [need(shutil.which("promtool"), "promtool"), *arguments]
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def address_of(listener):
    return f"127.0.0.1:{listener.getsockname()[1]}"


def test_the_example_rules_fire_as_they_should():
    promtool("test", "rules", Path(__file__).with_name("rule_cases.yml"))


def test_the_metrics_are_well_formed_and_have_all_that_the_rules_name(plant):
    plant.target(ODD_NAME)
    text = Host().environment(plant.folder).support.metrics()
    promtool("check", "metrics", text=text)
    names = set(re.findall(r"(?m)^# TYPE (\w+)", text))
    assert all(name.startswith("target_adapter_") for name in names)
    assert set(re.findall(r"target_adapter_\w+", RULES.read_text())) <= names


def test_prometheus_scrapes_a_port_that_was_taken_at_first(plant, tmp_path):
    program = need(shutil.which("prometheus"), "prometheus")
    plant.target()
    plant.feed(insert(1), insert(2))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = address_of(taken)
        plant.save({"@metricsAddress": address}, "")
        plant.start()
        plant.until(lambda: plant.status.alert_faults)
    plant.until(lambda: not plant.status.alert_faults)

    job = {"job_name": "target-adapter", "static_configs": [{"targets": [address]}]}
    config = {
        "global": {"scrape_interval": "2s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [job],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    log = tmp_path / "prometheus.log"
    command = [program, "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with log.open("wb") as errors:
        server = subprocess.Popen(
            [*command, "--web.listen-address=127.0.0.1:0"], cwd=tmp_path, stderr=errors
        )
    try:
        plant.until(lambda: "Server is ready" in log.read_text())
        listening = plant.until(lambda: re.search(r'Listening on" address=(\S+)', log.read_text()))
        query = 'target_adapter_events_total{name="Out",operation="insert"}'
        url = f"http://{listening[1]}/api/v1/query?query={urllib.request.quote(query)}"

        def inserts():
            with urllib.request.urlopen(url) as answer:
                return [each["value"][1] for each in json.load(answer)["data"]["result"]]

        plant.until(lambda: inserts() == ["2"])
    finally:
        server.kill()
        server.wait()
