"""dlt and Sling doing the database benchmark's work. Run as `database_peers.py NAME URL FOLDER`,
with no telemetry.
"""

import json
import os
import subprocess
import sys
import tempfile

_CHILD = (
    "SELECT p.isn, c._dlt_list_idx + 1, {} FROM d.employees__{} c JOIN d.employees p ON "
    "p._dlt_id = c._dlt_parent_id"
)
DLT_QUERIES = {
    "EMPLOYEES": (
        "SELECT isn, personnel_id, first_name, name, city, dept, jobtitle, leave_due FROM "
        "d.employees"
    ),
    "EMPLOYEES_LANG": _CHILD.format("value", "lang"),
    "EMPLOYEES_INCOME": _CHILD.format("currcode, salary", "income"),
}


def with_dlt(url, folder, scratch):
    """CSV files by COPY, every core for normalising, large buffers and no compression."""
    os.environ.update(
        RUNTIME__DLTHUB_TELEMETRY="false",
        DLT_DATA_DIR=scratch,
        DATA_WRITER__BUFFER_MAX_ITEMS="25000",
        DATA_WRITER__FILE_MAX_ITEMS="25000",
        DATA_WRITER__DISABLE_COMPRESSION="true",
        NORMALIZE__WORKERS=str(os.cpu_count()),
    )
    import dlt
    from dlt.common import json as quick_json

    def pages(name):
        with open(f"{folder}/{name}.jsonl", "rb") as file:
            while lines := file.readlines(2**21):
                yield list(map(quick_json.loadb, lines))

    pipeline = dlt.pipeline(
        "benchmark", destination=dlt.destinations.postgres(url), dataset_name="d"
    )
    merging = {"seq": {"dedup_sort": "desc"}, "deleted": {"hard_delete": True}}
    for name in ("load", "changes"):
        # The initial state has no key twice, so it needs no merge.
        how, hints = ("append", None) if name == "load" else ("merge", merging)
        resource = dlt.resource(
            pages(name), name="employees", primary_key="ISN", write_disposition=how, columns=hints
        )
        source = dlt.source(lambda resource=resource: resource, name="benchmark", root_key=True)
        pipeline.run(source(), loader_file_format="csv")


_SLING_TABLES = """
CREATE TABLE employees (isn bigint PRIMARY KEY, personnel_id text, first_name text,
    name text, city text, dept text,
    jobtitle text, leave_due bigint);
CREATE TABLE employees_lang (isn bigint, lang_index int, lang text, PRIMARY KEY (isn, lang_index));
CREATE TABLE employees_income (isn bigint, income_index int, currcode text, salary numeric,
    PRIMARY KEY (isn, income_index));
"""
_SLING_APPLY = """
CREATE TEMP TABLE latest AS SELECT DISTINCT ON ((data->>'ISN')::bigint)
    (data->>'ISN')::bigint isn, data
    FROM (SELECT data::jsonb FROM public.stage) s
    ORDER BY (data->>'ISN')::bigint, (data->>'seq')::bigint DESC;
DELETE FROM employees t USING latest s WHERE t.isn = s.isn;
DELETE FROM employees_lang t USING latest s WHERE t.isn = s.isn;
DELETE FROM employees_income t USING latest s WHERE t.isn = s.isn;
INSERT INTO employees SELECT isn, data->>'PERSONNEL_ID', data->>'FIRST_NAME',
    data->>'NAME', data->>'CITY',
    data->>'DEPT', data->>'JOBTITLE', (data->>'LEAVE_DUE')::bigint
    FROM latest WHERE NOT (data->>'deleted')::boolean;
INSERT INTO employees_lang SELECT isn, n, v
    FROM latest, jsonb_array_elements_text(data->'LANG') WITH ORDINALITY e(v, n);
INSERT INTO employees_income SELECT isn, n, v->>'CURRCODE', (v->>'SALARY')::numeric
    FROM latest, jsonb_array_elements(data->'INCOME') WITH ORDINALITY e(v, n);
DROP TABLE latest;
"""


def with_sling(url, folder, scratch):
    """Each file goes to a staging table as JSON, and SQL applies it."""
    import sling_linux_amd64

    program = os.path.join(os.path.dirname(sling_linux_amd64.__file__), "bin", "sling-linux-amd64")
    os.chmod(program, 0o755)
    variables = {**os.environ, "SLING_DISABLE_TELEMETRY": "true", "SLING_HOME_DIR": scratch}
    for name in ("load", "changes"):
        options = json.dumps({"post_sql": _SLING_TABLES * (name == "load") + _SLING_APPLY})
        command = [program, "run", "--src-stream", f"file://{folder}/{name}.jsonl"]
        command += ["--src-options", '{"flatten": false}', "--tgt-conn", f"{url}?sslmode=disable"]
        command += [
            "--tgt-object",
            "public.stage",
            "--mode",
            "full-refresh",
            "--tgt-options",
            options,
        ]
        subprocess.run(command, check=True, env=variables)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as own:
        {"dlt": with_dlt, "Sling": with_sling}[sys.argv[1]](*sys.argv[2:], own)
