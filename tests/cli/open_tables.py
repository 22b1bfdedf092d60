"""Has every command write its tables in the current folder, opens each with one call to pandas, and holds it against
its schema in docs/reference.md. A table or a column without a schema fails, and so does a schema without a table."""

import io
import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pandas
import xarray
from classroom_support import Server, fetch, play
from pandas.api import types

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
VARIED = "--vary operations.detect=1min,2min --vary jobs.j.gpus=16,32"
COMMANDS = f"""
rackcast run all.json --runs 2 --out run
rackcast plan grow.json --out plan
rackcast sweep r.json {VARIED} --runs 2 --show jobs.j.gpus --maximise jobs.j.goodput --out sweep
rackcast optimise s.json {VARIED} --maximise jobs.j.goodput --out optimise
rackcast sweep s.json --rank jobs.j.goodput --out ranking
rackcast compare s.json r.json --runs 2 --out compare
rackcast advise s.json --out advise
rackcast cables s.json --set cluster.racks=2 >cables.csv
sed 2,3d cables.csv >laid.txt
rackcast audit s.json --set cluster.racks=2 --set fabric.as_built=laid.txt --out audit
printf 'alerts\\nend\\n' | rackcast drill d.json --seed 1 --out drill
"""
SCHEMA_OF_FOLDER = {"optimise": "sweep"}


class Field(NamedTuple):
    type: str
    unit: str
    meaning: str


def section(title: str) -> str:
    return REFERENCE.split(f"\n## {title}\n")[1].split("\n## ")[0]


def rows_of(text: str) -> dict[str, list[str]]:
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("| `")]
    return {row[0]: row[1:] for row in rows}


def keys_of(title: str) -> str:
    """A pattern for any key of that section, with any name in the place of NAME."""
    return "|".join(re.sub(r"\bN(AME)?\b", ".+", re.escape(key)) for key in rows_of(section(title)))


SCHEMAS = {part.split("\n")[0]: {name: Field(*cells) for name, cells in rows_of(part).items()}
           for part in section("Tables").split("\n### ")[1:]}
FAMILIES = {"KEY": keys_of("Summary keys"), "RESULT": keys_of("Summary keys"), "VARIED": keys_of("Scenario keys")}
unopened = set(SCHEMAS)


def field_of(schema: dict[str, Field], column: str) -> Field | None:
    if column in schema:
        return schema[column]
    for name in sorted(schema, key=len, reverse=True):
        family, _, suffix = name.partition(".")
        key = column.removesuffix(f".{suffix}" if suffix else ".result")
        if family in FAMILIES and (key != column or not suffix) and re.fullmatch(FAMILIES[family], key):
            return schema[name]
    return None


def has_type(values: pandas.Series, kind: str) -> bool:
    filled = values.dropna().infer_objects()
    if filled.empty:
        return True
    is_number = types.is_numeric_dtype(values) and not types.is_bool_dtype(values)
    if kind == "integer":
        return bool(is_number and (filled % 1 == 0).all())
    if kind == "date":
        return bool(not is_number and pandas.to_datetime(filled).notna().all())
    if kind == "boolean":
        return bool(filled.isin([True, False]).all())
    return bool({"number": is_number, "yes or no": types.is_bool_dtype(values), "text": True, "any": True}[kind])


def check(name: str, table: pandas.DataFrame) -> None:
    assert name in SCHEMAS, f"{name} has no schema"
    assert len(table), f"{name} is empty, so its types are untested"
    for column in table.columns:
        field = field_of(SCHEMAS[name], column)
        assert field and field.meaning, f"{name} has no description of {column}"
        assert has_type(table[column], field.type), f"{name}: {column} is no {field.type}: {table[column]}"
    unopened.discard(name)


def check_series(path: Path) -> None:
    series, documented = xarray.open_dataset(path), rows_of(section("Series"))
    assert series.attrs["format"] >= 1
    for name, values in series.data_vars.items():
        assert documented[re.sub("_(min|max)$", "", str(name))][1] == values.attrs["units"], name
        table = pandas.DataFrame(values.to_pandas())
        assert table.index.name == "time" and set(map(str, table.dtypes)) == {"float64"}, name


def check_workbook(path: Path) -> None:
    sheets = pandas.read_excel(path, sheet_name=None)
    assert dict(sheets.pop("Summary").values)["Format"] >= 1
    for title, sheet in sheets.items():
        check(f"{path.name}: {title}", sheet)


def check_csv(path: Path) -> None:
    table, folder = pandas.read_csv(path), path.parent.name
    check(f"table.csv: {SCHEMA_OF_FOLDER.get(folder, folder)}" if path.name == "table.csv" else path.name, table)
    assert table["detail"][0] == "format 1" if path.name == "events.csv" else (table["format"] >= 1).all(), path


def check_file(path: Path) -> None:
    """Every file has a format version, bar a drill's transcript, which only people read."""
    if path.suffix == ".jsonl":
        table = pandas.read_json(path, lines=True)
        check("shards/K-of-N.jsonl" if path.parent.name == "shards" else path.name, table)
        assert (table["record"][0]["format"] if "record" in table else table["format"][0]) >= 1, path
    elif path.suffix == ".json":
        root = json.loads(path.read_bytes())
        assert root.get("otherData", root)["format"] >= 1, path
    elif path.suffix == ".html":
        assert b'<meta name="rackcast-format"' in path.read_bytes(), path
    elif path.name != "transcript.txt":
        {".csv": check_csv, ".h5": check_series, ".xlsx": check_workbook}[path.suffix](path)


def export_scores() -> bytes:
    with Server("d.json", "--seed", "1", "--port", "0", "--out", "class") as server:
        trainee = server.join("=Ada")
        server.control(running=True, speed=0)
        play(trainee, "alerts")
        play(trainee, "end")
        return fetch(server.instructor + "scores.csv")[1].encode()


subprocess.run(["bash", "-ec", COMMANDS], check=True, stdout=subprocess.DEVNULL)
for written in [Path("cables.csv"), *filter(Path.is_file, Path().glob("*/**/*"))]:
    check_file(written)
check("scores.csv", pandas.read_csv(io.BytesIO(export_scores()), true_values=["yes"], false_values=["no"]))
assert not any(field_of(schema, "jobs.j.undescribed") for schema in SCHEMAS.values()), "any column would pass"
assert not unopened, f"no command wrote {unopened}"
assert set(pandas.read_csv("sweep/table.csv")["operations.detect.si"]) == {60, 120}
