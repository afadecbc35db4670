"""Whatever befalls a target, it equals a plain replay or is not green, and a remedy mends it.

Each seed has every mishap happen once, in an order of its own. TARGET_SEEDS=20 runs more seeds.
"""

import json
import os
import random
import re
import shutil
from pathlib import Path

import psutil
import pytest

from admin_gui.model.verification import Damage, VerifyOutcome
from tests.adapter.complete_targets.replay import FILE_OF_BOTH, FILES
from tests.adapter.complete_targets.targets import (
    REFUSED_NAME,
    ExistingTable,
    History,
    SharedTable,
    Target,
    UsersMirror,
)
from tests.adapter.complete_targets.trial import JOURNAL_BYTES, SOURCES, Trial, is_green
from tests.adapter.set_aside import steps

MANUAL = Path(__file__).parents[3] / "docs" / "writing-a-target.md"
SEEDS = int(os.environ.get("TARGET_SEEDS", 3))
#: A transaction has at least so many bytes.
TRANSACTION_BYTES = 100


def of_kind(trial, *kinds):
    return trial.chance.choice([target for target in trial.targets if type(target) in kinds])


def restart(trial, target):
    trial.call(lambda service: service.running.restart([target.name]))


def save_and_restart(trial, target, settings):
    trial.plant.save(settings, target.name)
    restart(trial, target)
    trial.feed_at_random()
    trial.maybe_kill(target)


def kill_the_adapter(trial):
    trial.reload(trial.chance.choice(trial.mirrors))
    trial.feed_at_random()
    trial.kill_adapter()


def change_a_type(trial):
    trial.feed(trial.replay.widen_type())
    trial.feed_at_random()
    trial.maybe_kill(of_kind(trial, Target))


def add_a_target(trial):
    target = Target("Late", trial.new_database())
    trial.add(target, {"@startFrom": trial.chance.choice(["oldest", "oldest", "now"])})
    trial.feed_at_random()
    trial.plant.start(target.name)
    trial.maybe_kill(target)


def change_what_is_left_out(trial):
    target = trial.chance.choice(trial.mirrors)
    for omitted in ["PAY", ""][: trial.chance.randint(1, 2)]:
        target.omitted = omitted
        save_and_restart(trial, target, {"@omit": omitted})
        trial.check_green_targets()


def leave_out_files_for_a_while(trial):
    target = of_kind(trial, Target, UsersMirror, ExistingTable)
    files = target.files
    for selected in (["STOCK"], files):
        target.files = selected
        save_and_restart(trial, target, {"@files": ",".join(selected)})
        trial.check_green_targets()


def change_a_destination(trial):
    target = of_kind(trial, Target, UsersMirror)
    url = trial.new_database(is_sqlite=isinstance(target, UsersMirror))
    save_and_restart(trial, target, target.move(url))


def drop_a_table(trial):
    trial.remedy_all()
    target = of_kind(trial, Target)
    table = trial.chance.choice(["emp", "emp_lang", "cars", "stock"])
    target.sql(f"DROP TABLE {table}")
    trial.feed_at_random()
    restart(trial, target)  # which looks for its tables at once


def reload_some_files(trial):
    target = trial.chance.choice(trial.mirrors)
    trial.feed_at_random()
    trial.reload(target, [trial.chance.choice(target.files)])
    trial.feed_at_random()
    trial.maybe_kill(target)


def reload_the_history(trial):
    trial.remedy_all()
    history = of_kind(trial, History)
    for file in history.files:
        history.note_reload(trial.replay, file)
    trial.reload(history)
    trial.maybe_kill(history)


def overfill_the_journal_during_a_reload(trial):
    trial.remedy_all()
    target = of_kind(trial, UsersMirror)
    trial.close_gate()
    trial.reload(target)
    trial.wait_at_gate()
    trial.feed_at_random(transactions=2 * JOURNAL_BYTES // TRANSACTION_BYTES)
    trial.wait_for_sources()
    trial.maybe_kill(target)
    trial.open_gate()


def set_a_transaction_aside(trial):
    trial.remedy_all()
    target = of_kind(trial, Target, ExistingTable, SharedTable, History)
    file = trial.chance.choice(target.files)
    replay = trial.replay
    target.refuse(file)
    trial.feed(
        replay.transaction([*replay.changes([file], 8), replay.new_name(file, REFUSED_NAME)])
    )
    trial.maybe_kill(target)
    trial.wait_for_rest()
    target.stop_refusing(file)
    assert trial.plant.reading(target.name).set_aside.waiting
    trial.feed_at_random()
    if not isinstance(target, History) and trial.chance.random() < 0.4:
        trial.reload(target)


def damage_records(trial):
    trial.remedy_all()
    chance = trial.chance
    target = chance.choice(trial.mirrors)
    file = chance.choice(target.files)
    kept_keys = list(trial.replay.records[file])
    deleted, renamed = chance.sample(kept_keys, 2)
    target.delete(file, deleted)
    target.rename(file, renamed)
    damage = {(file, Damage.MISSING, deleted), (file, Damage.DIFFERENT, renamed, "NAME")}
    if target.has_extras and FILES[file].is_whole:
        added = FILES[file].keys.stop
        target.add(file, added)
        damage.add((file, Damage.EXTRA, added))
    trial.feed_at_random([each for each in FILES if each != file])
    result = trial.verify(target)
    assert damage == {
        (compared.file, record.kind, record.key["ISN"], *(each.field for each in record.fields))
        for compared in result.files
        for record in compared.examples
    }
    assert sum(compared.damaged for compared in result.files) == len(damage)
    assert not is_green(trial.plant.reading(target.name))
    if chance.random() < 0.3:
        trial.reload(target, [file])
    else:
        trial.call(lambda service: service.verification.repair(target.name))
    trial.remedy_all()


def mend_an_unreadable_line(trial):
    trial.remedy_all()
    chance = trial.chance
    plant = trial.plant
    file = chance.choice(list(FILES))
    source = FILES[file].source
    lines = trial.replay.transaction([trial.replay.new_name(file, f"mended {n}") for n in range(3)])
    index = chance.randrange(3)
    original = lines[index]
    lines[index] = b"???\n" if index == 0 else json.dumps(original).encode()[:-1] + b"\n"
    plant.feed(*lines, path=plant.folder / f"{source}.jsonl")
    plant.until(lambda: plant.worker(source).can_set_aside)
    steps.set_aside(plant, source)
    plant.until(lambda: plant.reading(source).set_aside.waiting == 3)
    trial.feed([trial.replay.new_name(file, "newer")])
    trial.feed_at_random([each for each in FILES if each != file])
    trial.maybe_kill(chance.choice(trial.targets))
    trial.check_green_targets()
    [item] = [each for each in steps.items(plant, source) if not each.state.is_settled]
    assert steps.mend(plant, item, original) == ""
    steps.resend(plant, source)
    trial.count_what_was_resent()


def send_a_file_from_the_other_source(trial):
    file = FILE_OF_BOTH
    [other] = set(SOURCES) - {FILES[file].source}
    trial.wait_for_sources()
    trial.feed([trial.replay.create(file), *trial.replay.changes([file], 10)], other)
    trial.wait_for_sources()
    trial.feed_at_random()
    trial.reload(trial.chance.choice([each for each in trial.mirrors if file in each.files]))


def kill_during_a_verify(trial):
    trial.remedy_all()
    target = of_kind(trial, UsersMirror)
    file = trial.chance.choice(target.files)
    target.delete(file, trial.chance.choice(list(trial.replay.records[file])))
    proved_time = trial.plant.reading(target.name).verification.proved_time
    trial.close_gate()
    ended = trial.plant.in_background("verify", target.name)
    reader = psutil.Process(trial.wait_at_gate())
    if trial.chance.random() < 0.5:
        reader.kill()
    else:
        trial.kill_adapter()
    trial.open_gate()
    status, _ = ended()
    assert status == 1
    trial.wait_for_rest()
    assert trial.plant.reading(target.name).verification.proved_time == proved_time
    assert trial.verify(target).outcome == VerifyOutcome.DIFFERENT


MISHAPS = [
    kill_the_adapter,
    change_a_type,
    add_a_target,
    change_what_is_left_out,
    leave_out_files_for_a_while,
    change_a_destination,
    drop_a_table,
    reload_some_files,
    reload_the_history,
    overfill_the_journal_during_a_reload,
    set_a_transaction_aside,
    damage_records,
    mend_an_unreadable_line,
    send_a_file_from_the_other_source,
    kill_during_a_verify,
]


def register_mirror(plant):
    package = plant.folder / "package"
    package.mkdir()
    manual = MANUAL.read_text(encoding="utf-8")
    (package / "mirror.py").write_text(re.search(r"(?s)# mirror\.py\n(.*?)```", manual)[1])
    plant.register(Path(shutil.copy(Path(__file__).with_name("gated_mirror.py"), package)))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_target_equals_a_replay_or_is_not_green(bare_plant, request, seed):
    server = None
    if seed % 3 == 2:
        server = request.getfixturevalue("postgresql")
    register_mirror(bare_plant)
    trial = Trial(bare_plant, random.Random(seed), server)
    trial.add(Target("Own", trial.new_database()))
    trial.add(ExistingTable("Existing", trial.new_database()))
    trial.add(SharedTable("Shared", trial.new_database()))
    trial.add(History("History", trial.new_database()))
    trial.add(UsersMirror("Users", trial.new_database(is_sqlite=True)))
    for file in FILES:
        trial.feed(trial.replay.initial_state(file))
    trial.feed_at_random(transactions=JOURNAL_BYTES // TRANSACTION_BYTES)
    bare_plant.start()
    trial.remedy_all()

    for mishap in trial.chance.sample(MISHAPS, len(MISHAPS)):
        print(mishap.__name__)
        mishap(trial)
        trial.check_green_targets()

    trial.remedy_all()
    for target in trial.mirrors:
        assert trial.verify(target).outcome == VerifyOutcome.EQUAL
