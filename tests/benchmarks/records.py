"""Records from a file into PostgreSQL, with a full journal and with one that has room."""

from tests.benchmarks.initial_state import RECORDS, TENTH, best_costs, memory_of

#: A record's event takes about 330 bytes, so this journal is full for nine tenths of a run.
_FULL_MEGABYTES = RECORDS * 33 / 2**20


def _delivery(environment):
    cost = environment.deliver_file()
    environment.check_kept_records()
    return cost


def _folding(environment):
    """With no target to wait for, the adapter ends before it has folded the journal."""
    environment.command("run", "--until-idle")
    cost = environment.cost("records")
    environment.check_kept_records()
    return cost


def _take_steps(new_environment):
    full = new_environment()
    full.limit_journal(_FULL_MEGABYTES)
    return {
        "full": _delivery(full),
        "roomy": _delivery(new_environment()),
        "folding": _folding(new_environment()),
    }


def measure():
    many, few = best_costs(_take_steps)
    records = f"{RECORDS:,} records"
    yield (
        f"{records} into PostgreSQL through a full journal ({memory_of('full', many, few)})",
        many["full"].seconds,
        many["roomy"].seconds,
        "a journal with room",
        "at least 80% of its rate (1.25x the time)",
    )
    yield (
        f"Keeping {records} ({memory_of('folding', many, few)})",
        many["folding"].seconds,
        few["folding"].seconds,
        f"{TENTH:,} records",
        "within 10x",
    )
