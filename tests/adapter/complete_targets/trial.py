"""A running adapter with its sources and targets, and an operator who sees to them."""

import contextlib
import itertools

import psutil

from admin_gui.actions.records import reloading
from admin_gui.actions.running import steering
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.status import monitor
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.entries import Kind
from admin_gui.model.loads import LoadChoice
from admin_gui.model.status import FAILING, WorkerState
from admin_gui.model.verification import VerifyOutcome
from tests.adapter.complete_targets.replay import FILES, Replay
from tests.adapter.complete_targets.targets import History
from tests.adapter.set_aside.steps import call

SOURCES = ("A", "B")
JOURNAL_BYTES = 10_000
_MOST_REMEDIES = 4


def is_green(reading):
    return not (reading.failure or reading.has_warning or reading.holdings.load)


class Trial:
    """The seed alone decides what is done. The machine decides at which moment a kill hits.

    `server` is None for SQLite.
    """

    def __init__(self, plant, chance, server):
        self.plant = plant
        self.chance = chance
        self.replay = Replay(chance)
        self.targets = []
        self.serials = itertools.count(1)
        self._server = server
        self._events_fed = 0
        plant.limit_journal(JOURNAL_BYTES / 2**20)
        for source in SOURCES:
            plant.feed(path=plant.folder / f"{source}.jsonl")
            plant.source(source, source=f"{source}.jsonl")

    def new_database(self, *, is_sqlite=False):
        if is_sqlite or self._server is None:
            return f"sqlite:///{self.plant.folder}/{next(self.serials)}.db"
        return self._server.new_database()

    def add(self, target, settings=None):
        target.prepare()
        self.plant.add(target.name, target.settings | (settings or {}), target.type_name)
        self.targets.append(target)

    def call(self, work):
        return call(self.plant, work)

    # Events

    def feed(self, events, source=None):
        """Gives events of one source to it, or to another."""
        source = source or FILES[events[0]["file"]].source
        self._events_fed += sum(event["op"] != "commit" for event in events)
        self.plant.feed(*events, path=self.plant.folder / f"{source}.jsonl")

    def count_what_was_resent(self):
        """Goes by the journal, since newer changes take the place of some resent events."""
        with Journal(self.plant.folder) as journal:
            self._events_fed = journal.head

    def feed_at_random(self, files=tuple(FILES), *, transactions=15):
        for _ in range(transactions):
            file = self.chance.choice(files)
            of_its_source = [each for each in files if FILES[each].source == FILES[file].source]
            if FILES[file].commands and self.chance.random() < 0.05:
                events = self.replay.command(file)
            else:
                events = self.replay.changes(of_its_source, self.chance.randint(1, 4))
            if self.chance.random() < 0.6:
                events = self.replay.transaction(events)
            self.feed(events)

    # Kills

    def kill_adapter(self):
        self.plant.kill()
        self.plant.start()

    def kill_worker(self, name):
        pid = self.plant.worker(name).pid
        for child in psutil.Process(self.plant.status.pid).children():
            if child.pid == pid:
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.kill()
                self.plant.until(lambda: self.plant.worker(name).pid != pid)

    def maybe_kill(self, target):
        """May kill this target's worker, or a source's."""
        name = self.chance.choice([target.name, target.name, *SOURCES])
        if self.chance.random() < 0.5:
            self.kill_worker(name)

    # Waiting

    def wait_for_sources(self):
        self.plant.until(lambda: self._look(lambda journal: journal.head == self._events_fed))

    def wait_for_rest(self):
        """Waits until all is delivered, and sees to each target that has stopped for a load."""
        self.plant.until(lambda: self._look(self._is_at_rest))

    def _look(self, condition):
        for name, worker in self.plant.status.workers.items():
            if worker.state == WorkerState.RETRYING:
                steering.retry(self.plant.folder, name, steering.RetrySettings.SAVED)
        with Journal(self.plant.folder) as journal:
            return condition(journal)

    def _is_at_rest(self, journal):
        has_all = journal.head == self._events_fed
        for member in journal.members(Kind.TARGET):
            has_all = has_all and journal.position(member) == self._events_fed
        readings = monitor.overview(self.plant.loaded).readings
        for name, reading in readings.items():
            if reading.worker.state in FAILING and reading.holdings.needs_load:
                self._reload_as_offered(name)
                return False
        return has_all and all(map(_is_idle, readings.values()))

    # Judging

    def check_green_targets(self):
        """Checks that each target equals the replay, or is not green."""
        self.wait_for_rest()
        for target in self.targets:
            if is_green(self.plant.reading(target.name)):
                self._check_equal(target)

    def _check_equal(self, target):
        for file in target.files:
            held = target.held(file)
            expected = target.expected(self.replay, file)
            differences = {
                key: {"held": held.get(key), "expected": expected.get(key)}
                for key in held.keys() | expected.keys()
                if held.get(key) != expected.get(key)
            }
            assert not differences, f"{target.name} is green, but its {file} has {differences}"

    def remedy_all(self):
        """Does what the product offers until each target is green, and checks that it is equal."""
        for _ in range(_MOST_REMEDIES):
            self.check_green_targets()
            unwell = [each for each in self.targets if not is_green(self.plant.reading(each.name))]
            if not unwell:
                return
            for target in unwell:
                self._remedy(target)
        remarks = {target.name: self.plant.reading(target.name).remark for target in unwell}
        raise AssertionError(f"No remedy has helped: {remarks}")

    def _remedy(self, target):
        name = target.name
        reading = self.plant.reading(name)
        if reading.holdings.needs_load:
            self._reload_as_offered(name)
        elif reading.set_aside.waiting:
            self.call(lambda service: service.set_aside.resend(name))
        elif self.verify(target).outcome == VerifyOutcome.DIFFERENT:
            self.call(lambda service: service.verification.repair(name))

    def _reload_as_offered(self, name):
        """Where no reload is offered, it deletes by hand what the source has deleted."""
        try:
            reloading.settle(self.plant.folder, name)
        except ConsentNeeded as needed:
            choice = LoadChoice(needed.question.answers[0])
        else:
            return
        if choice == LoadChoice.CHANGES_ONLY:
            [target] = [each for each in self.targets if each.name == name]
            for file in target.files:
                for key in target.held(file).keys() - target.expected(self.replay, file).keys():
                    target.delete(file, key)
        self.call(lambda service: service.loads.settle(name, choice))

    def close_gate(self):
        (self.plant.folder / "at-gate").unlink(missing_ok=True)
        (self.plant.folder / "gate").touch()

    def wait_at_gate(self):
        """Returns the id of the process that has come to the gate."""
        path = self.plant.folder / "at-gate"
        return int(self.plant.until(lambda: path.exists() and path.read_text()))

    def open_gate(self):
        (self.plant.folder / "gate").unlink()

    def verify(self, target):
        return self.call(lambda service: service.verification.verify(target.name))

    def reload(self, target, files=()):
        self.call(lambda service: service.loads.reload(target.name, files))

    @property
    def mirrors(self):
        return [target for target in self.targets if not isinstance(target, History)]


def _is_idle(reading):
    is_busy = reading.holdings.load or reading.set_aside.resending
    return reading.worker.state == WorkerState.ACTIVE and not is_busy
