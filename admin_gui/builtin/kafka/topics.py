"""Finds the partitions of the topics that a source's setting names, and lists the topics."""

from __future__ import annotations

import contextlib
import re
from typing import TYPE_CHECKING

from admin_gui.builtin.kafka.barriers import Partition
from admin_gui.builtin.kafka.cluster import TOPIC_NAME, Cluster
from admin_gui.sdk import AdminError

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component


def find_partitions(cluster: Cluster, setting: str) -> list[Partition]:
    """Returns every partition of the topics in a list of names, or of those that match `^…`."""
    wanted = read_topics(setting)
    if isinstance(wanted, re.Pattern):
        counts = _count_matching(cluster, wanted)
    else:
        counts = {name: cluster.partition_count(name) for name in wanted}
    return [(topic, number) for topic, count in counts.items() for number in range(count)]


def read_topics(setting: str) -> re.Pattern[str] | list[str]:
    """Returns the pattern or the names in a source's setting. Raises `AdminError`."""
    if setting.startswith("^"):
        try:
            return re.compile(setting)
        except re.error as error:
            raise AdminError(f"{setting} is not a regular expression: {error}.") from None
    names = setting.replace(",", " ").split()
    if not names or not all(map(TOPIC_NAME.fullmatch, names)):
        raise AdminError(
            "A topic's name has only letters, digits and . _ -. Begin a pattern with ^."
        )
    return names


def offered_topics(owner: Component) -> list[str]:
    """Returns the topics that a source or target may see, without Kafka's own."""
    if not owner.parameters["servers"]:
        raise AdminError("Enter the servers first.")
    if owner.parameters["settings"] is None:
        raise AdminError("Complete the further client settings first.")
    with contextlib.closing(Cluster(owner)) as cluster:
        return sorted(name for name in cluster.topics() if not _is_internal(name))


def _is_internal(name: str) -> bool:
    return name.startswith("__")


def _count_matching(cluster: Cluster, pattern: re.Pattern[str]) -> dict[str, int]:
    counts = {}
    for name, topic in cluster.topics().items():
        if pattern.match(name) and not _is_internal(name):
            counts[name] = len(topic.partitions)
    if not counts:
        raise AdminError(
            f"No topic that this user may see at {cluster.servers} matches {pattern.pattern}"
        )
    return counts
