"""An initial state into PostgreSQL through a filter and ten mapped fields, and without them.

Every record matches, so both runs write as many rows. Each is timed twice: with the source reading
its file alongside, and with the target alone.
"""

import json

from tests.benchmarks.initial_state import RECORDS, best_costs

FILTER = [{"file": "EMPLOYEES", "where": "CITY IN ('DERBY', 'DARMSTADT', 'MADRID') AND ISN > 0"}]
MAPPING = [
    {"file": "EMPLOYEES", **row}
    for row in (
        {"field": "ISN", "name": "ID"},
        {"field": "PERSONNEL_ID", "as": "mask"},
        {"field": "FIRST_NAME", "name": "GIVEN_NAME"},
        {"field": "NAME", "name": "SURNAME"},
        {"field": "CITY", "name": "TOWN"},
        {"field": "DEPT", "name": "DEPARTMENT"},
        {"field": "JOBTITLE", "name": "JOB"},
        {"field": "LEAVE_DUE", "as": "scale:1"},
        {"field": "LANG", "name": "LANGUAGE"},
        {"field": "INCOME.SALARY", "name": "PAY"},
    )
]
SHAPING = [f"filter={json.dumps(FILTER)}", f"mapping={json.dumps(MAPPING)}"]
STEPS = ("as the source reads them", "from the journal")


def take_steps(new_environment):
    costs = {}
    for is_shaped in (False, True):
        environment = new_environment()
        environment.command("make-mask-key")
        for step in STEPS:
            environment.new_target()
            if is_shaped:
                environment.command("set", environment.target, *SHAPING)
            costs[step, is_shaped] = environment.run()
    return costs


def measure():
    costs, _ = best_costs(take_steps)
    for step in STEPS:
        work = f"{RECORDS:,} records, filtered and mapped, into PostgreSQL {step}"
        plain = costs[step, False].seconds
        yield work, costs[step, True].seconds, plain, "with neither", "70% of the rate"
