"""The conformance tests catch the faults that they are there for."""

import pytest

from admin_gui.sdk import AbstractTarget, AdminError, Number
from admin_gui.sdk.testing import Harness, TargetConformance, sample_events


class Sound(AbstractTarget):
    """Keeps rows and a position in `store`, which outlives it."""

    store: dict
    batch_size = 4

    def getMetadata(self):
        return [Number("size", "Size", default=1)]

    def setParameter(self, name, parameters):
        self.waiting = []

    def keep(self, event):
        self.waiting.append(event.data)

    populate = insert = update = keep

    def flush(self, position):
        self.store["rows"] += self.waiting
        self.store["position"], self.waiting = position, []

    def stored_position(self):
        return self.store["position"]


def conformance(tmp_path, **methods):
    store = {"rows": [], "position": None}
    suite = TargetConformance()
    suite.target_class = type("Subject", (Sound,), {"store": store, **methods})
    suite.read_back = lambda harness: store["rows"]
    return suite, Harness(suite.target_class, {}, tmp_path)


def cut_text(self, event):
    self.waiting.append({**event.data, "NAME": event.data["NAME"].splitlines()[0]})


FAULTS = {
    "test_a_check_changes_nothing": {
        "isServiceOkay": lambda self: not (self.environment_folder / "out").mkdir()
    },
    "test_the_sample_has_arrived_before_it_is_closed": {"update": lambda self, event: None},
    "test_it_keeps_awkward_text_and_takes_empty_fields": {"insert": cut_text},
    "test_a_new_instance_goes_on_where_the_last_one_ended": {"stored_position": lambda self: None},
    "test_what_a_failure_cut_short_can_be_sent_again": {
        "close": lambda self: self.store["rows"].extend(self.waiting)
    },
}


@pytest.mark.parametrize("test", FAULTS)
def test_a_faulty_target_fails_where_a_sound_one_passes(tmp_path, test):
    suite, harness = conformance(tmp_path)
    getattr(suite, test)(harness)
    suite, harness = conformance(tmp_path, **FAULTS[test])
    with pytest.raises(AssertionError):
        getattr(suite, test)(harness)


def test_the_harness_flushes_between_transactions_by_batch_size(tmp_path):
    flushed = []
    _, harness = conformance(
        tmp_path, flush=lambda self, position: flushed.append(len(self.waiting))
    )
    with harness:
        harness.feed(sample_events())
    assert flushed == [3, 5]


def test_a_subclass_switches_an_inherited_stored_position_off_with_none(tmp_path):
    suite, harness = conformance(tmp_path, stored_position=None)
    suite.test_a_new_instance_goes_on_where_the_last_one_ended(harness)
    assert harness.stored_position is None


def test_the_harness_gives_out_the_positions_of_a_chosen_owner(tmp_path):
    _, harness = conformance(tmp_path)
    harness.position_owner = "journal:7"
    with harness:
        harness.feed(sample_events())
        assert harness.target.position_owner == "journal:7"
    assert harness.position.startswith("journal:7:")


def test_the_harness_refuses_an_unknown_parameter_and_a_commit_that_says_no(tmp_path):
    with (
        pytest.raises(AdminError, match='no parameter "sise"'),
        Harness(Sound, {"sise": 2}, tmp_path),
    ):
        pass
    with (
        conformance(tmp_path, commit=lambda self, tx: False)[1] as harness,
        pytest.raises(AdminError, match="False"),
    ):
        harness.feed(sample_events())
