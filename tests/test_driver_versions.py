"""The extras admit no version of a driver that is known to fail."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = Path(__file__).parents[1] / "pyproject.toml"


@pytest.mark.parametrize(
    ("extra", "driver", "version"),
    [
        pytest.param("kafka", "confluent-kafka", "2.6.0", id="no SCRAM login to Kafka 4"),
        pytest.param("db2", "ibm_db_sa", "0.4.3", id="a key is split at its hyphen"),
    ],
)
def test_a_faulty_version_of_a_driver_is_not_installed(extra, driver, version):
    project = tomllib.loads(PROJECT.read_text(encoding="utf-8"))["project"]
    requirements = map(Requirement, project["optional-dependencies"][extra])
    [requirement] = [each for each in requirements if each.name == driver]
    assert version not in requirement.specifier
