"""Finds the partitions of the topics that a source's setting names."""

from __future__ import annotations

import re

from admin_gui.builtin.kafka.barriers import Partition
from admin_gui.builtin.kafka.cluster import TOPIC_NAME, Cluster
from admin_gui.sdk import AdminError


def find_partitions(cluster: Cluster, setting: str) -> list[Partition]:
    """Returns every partition of the topics in a list of names, or of those that match `^…`."""
    if setting.startswith("^"):
        counts = _count_matching(cluster, setting)
    else:
        counts = _count_named(cluster, setting)
    return [(topic, number) for topic, count in counts.items() for number in range(count)]


def _count_matching(cluster: Cluster, setting: str) -> dict[str, int]:
    try:
        pattern = re.compile(setting)
    except re.error as error:
        raise AdminError(
            f"Topics (topic): {setting} is not a regular expression: {error}."
        ) from None
    counts = {}
    for name, topic in cluster.topics().items():
        is_internal = name.startswith("__")
        if pattern.match(name) and not is_internal:
            counts[name] = len(topic.partitions)
    if not counts:
        raise AdminError(f"No topic that this user may see at {cluster.servers} matches {setting}")
    return counts


def _count_named(cluster: Cluster, setting: str) -> dict[str, int]:
    names = setting.replace(",", " ").split()
    if not names or not all(map(TOPIC_NAME.fullmatch, names)):
        raise AdminError(
            "Topics (topic): a name has only letters, digits and . _ -. Begin a pattern with ^."
        )
    return {name: cluster.partition_count(name) for name in names}
