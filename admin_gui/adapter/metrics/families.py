"""Turns an environment's status into Prometheus' metrics. Labels hold only names and states."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from admin_gui import __version__
from admin_gui.adapter.journal import membership
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import heartbeat, monitor
from admin_gui.adapter.status.reports import last_report
from admin_gui.adapter.status.undelivered import undelivered_bytes
from admin_gui.model.alerts import ALL
from admin_gui.model.entries import Kind
from admin_gui.model.problems import licence_days_left
from admin_gui.model.readings import Overview, Reading
from admin_gui.model.run_state import Occasion
from admin_gui.model.standard_settings import journal_limit
from admin_gui.model.status import FAILING, WorkerState

PREFIX = "target_adapter_"
_LABELS = ("environment", "kind", "name")
_DAY_SECONDS = 24 * 3600


class _Gauge(NamedTuple):
    """A figure of each source and target that has it."""

    name: str
    help: str
    value: Callable[[Reading], float | None]
    #: None stands for both.
    kind: Kind | None = None


_GAUGES = (
    _Gauge(
        "failing",
        "Whether it has failed or is retrying, and the operator has not stopped it.",
        lambda reading: reading.worker.state in FAILING and not reading.worker.stopped_by,
    ),
    _Gauge("events_per_second", "Its rate over the last seconds.", lambda reading: reading.rate),
    _Gauge("lag_events", "The events that wait for it.", lambda each: each.lag_events, Kind.TARGET),
    _Gauge(
        "lag_seconds",
        "For how long the oldest of them has waited.",
        lambda reading: reading.lag_seconds,
        Kind.TARGET,
    ),
    _Gauge(
        "set_aside_events",
        "Its events that are set aside, and are neither resent nor discarded.",
        lambda reading: reading.set_aside.waiting + reading.set_aside.resending,
    ),
    _Gauge(
        "needs_load",
        "Whether it is a mirror that needs a load.",
        lambda reading: reading.holdings.needs_load,
        Kind.TARGET,
    ),
    _Gauge(
        "data_differs",
        "Whether Verify Data has found a difference that is not mended.",
        lambda reading: bool(reading.verification.damage),
        Kind.TARGET,
    ),
    _Gauge(
        "proved_equal_timestamp_seconds",
        "When Verify Data last proved it equal.",
        lambda reading: reading.verification.proved_time or None,
        Kind.TARGET,
    ),
)


class EnvironmentCollector(Collector):
    """Reads the figures afresh for each scrape."""

    def __init__(self, latest: Callable[[], LoadedEnvironment]) -> None:
        self._latest = latest

    def collect(self) -> Iterator[Metric]:
        """Yields all metrics. Raises `AdminError` if the status or the journal cannot be read."""
        loaded = self._latest()
        overview = monitor.overview(loaded)
        yield from _of_adapter(loaded, overview)
        yield _states(overview)
        yield from _counters(overview)
        yield from _gauges(overview)
        yield _mutes(overview)
        yield _licences(loaded, overview)


def registry_of(latest: Callable[[], LoadedEnvironment]) -> CollectorRegistry:
    """Returns a registry that has one environment's metrics, and no others."""
    registry = CollectorRegistry()
    registry.register(EnvironmentCollector(latest))
    return registry


def as_text(loaded: LoadedEnvironment) -> str:
    """Returns the metrics in Prometheus' text format."""
    return generate_latest(registry_of(lambda: loaded)).decode()


def _of_adapter(loaded: LoadedEnvironment, overview: Overview) -> Iterator[Metric]:
    def gauge(name: str, help: str, value: float) -> Metric:
        family = GaugeMetricFamily(PREFIX + name, help, labels=["environment"])
        family.add_metric([loaded.name], value)
        return family

    info = GaugeMetricFamily(
        f"{PREFIX}build_info", "The program's version.", labels=["environment", "version"]
    )
    info.add_metric([loaded.name, __version__], 1)
    yield info
    status = overview.status
    is_up = status.is_running and not heartbeat.is_frozen(loaded.folder, status)
    yield gauge("up", "Whether the adapter runs, and shows signs of life.", is_up)
    yield gauge("healthy", "Whether the command status finds no failure.", not overview.failures)
    if status.is_running:
        started = datetime.fromisoformat(status.started).timestamp()
        yield gauge("start_timestamp_seconds", "When the adapter was started.", started)
    with membership.existing(loaded.folder) as journal:
        waiting = undelivered_bytes(journal) if journal else 0
    yield gauge("journal_undelivered_bytes", "The size of the events that wait.", waiting)
    limit = journal_limit(loaded.environment.context)
    yield gauge("journal_limit_bytes", "The size at which these pause the sources.", limit)
    faults = sum(map(len, status.alert_faults.values()))
    yield gauge("alert_faults", "The receivers and heartbeat URLs that are failing.", faults)


def _labels(overview: Overview, reading: Reading) -> list[str]:
    return [overview.environment_name, reading.entry.kind.value, reading.entry.name]


def _states(overview: Overview) -> Metric:
    help = "1 for the state that it is in, and 0 for each other."
    family = GaugeMetricFamily(f"{PREFIX}state", help, labels=[*_LABELS, "state"])
    for reading in overview.readings.values():
        for state in WorkerState:
            family.add_metric(
                [*_labels(overview, reading), state.lower()], state == reading.worker.state
            )
    return family


def _counters(overview: Overview) -> Iterator[Metric]:
    help = "The events that it has read or been given since its start."
    events = CounterMetricFamily(f"{PREFIX}events", help, labels=[*_LABELS, "operation"])
    help = "Its attempts that have failed since its start."
    failures = CounterMetricFamily(f"{PREFIX}failures", help, labels=_LABELS)
    for reading in overview.readings.values():
        labels = _labels(overview, reading)
        for operation, count in reading.counts.items():
            events.add_metric([*labels, operation], count)
        failures.add_metric(labels, reading.worker.failures)
    yield events
    yield failures


def _gauges(overview: Overview) -> Iterator[Metric]:
    for gauge in _GAUGES:
        family = GaugeMetricFamily(PREFIX + gauge.name, gauge.help, labels=_LABELS)
        for reading in overview.readings.values():
            value = gauge.value(reading)
            if value is not None and gauge.kind in (None, reading.entry.kind):
                family.add_metric(_labels(overview, reading), value)
        yield family


def _mutes(overview: Overview) -> Metric:
    family = GaugeMetricFamily(f"{PREFIX}muted", "Whether its alerts are muted.", labels=_LABELS)
    are_all_muted = any(mute.name == ALL for mute in overview.mutes)
    for reading in overview.readings.values():
        family.add_metric(_labels(overview, reading), are_all_muted or bool(reading.mute))
    return family


def _licences(loaded: LoadedEnvironment, overview: Overview) -> Metric:
    help = "The whole days until its licence ends, in seconds. Below 0 once it has."
    family = GaugeMetricFamily(f"{PREFIX}licence_remaining_seconds", help, labels=_LABELS)
    report = last_report(loaded.folder, Occasion.START)
    for name, startup in (report.startups if report else {}).items():
        days = licence_days_left(startup)
        if days is not None and name in overview.readings:
            family.add_metric(_labels(overview, overview.readings[name]), days * _DAY_SECONDS)
    return family
