"""Opens a result folder with the tools that users have, and checks it against its own summary.

Usage: open_results.py FOLDER SCHEMA [SCENARIO...]
"""

import csv
import json
import math
import re
import sys
from pathlib import Path

import h5py
import jsonschema
import xarray


def check_series(folder: Path) -> None:
    summary = json.loads((folder / "summary.json").read_text())
    with h5py.File(folder / "series.h5") as file:
        assert file["job_tokens_per_s"].compression == "gzip"
        assert [axis[0].name for axis in file["rack_gpus_up"].dims] == ["/time", "/rack"]
    for engine in ("netcdf4", "h5netcdf"):
        with xarray.open_dataset(folder / "series.h5", engine=engine) as data:
            assert data["job_tokens_per_s"].dims == ("time", "job")
            assert list(data["job"].values) == list(summary["jobs"])
            assert data["time"].attrs["units"] == "s"
            assert all("units" in variable.attrs for variable in data.values())
            assert (abs(data["rack_gpus_up"].sum("rack") - data["gpus_up"]) < 1e-6).all()
            assert math.isclose(float(data["power"].mean()), summary["power"]["mean_w"], rel_tol=1e-3)
            assert math.isclose(float(data["gpu_temperature_max"].max()), summary["cooling"]["gpu_max_c"])
            assert data["rack_power_min"].dims == ("time", "rack")
            assert ((data["power_min"] <= data["power"]) & (data["power"] <= data["power_max"])).all()
            assert list(data["hall"].values) == list(summary["halls"])
            for name, job in summary["jobs"].items():
                assert math.isclose(float(data["job_tokens"].sel(job=name)[-1]), job["tokens"], rel_tol=0.01)


def check_events(folder: Path) -> None:
    with (folder / "events.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    times = [float(row["time_s"]) for row in rows]
    assert times == sorted(times) and any(row["event"] == "fault" for row in rows)
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())


def check_schema(schema_path: Path, scenarios: list[Path]) -> None:
    schema = json.loads(schema_path.read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for path in scenarios:
        scenario = json.loads(re.sub(r"(?m)(^|\s)//.*$", "", path.read_text()))
        validator.validate(scenario)
        assert not validator.is_valid({**scenario, "duration": 60})
        assert not validator.is_valid({**scenario, "fabric": {"plane": 2}})


if __name__ == "__main__":
    results, schema_file, *others = map(Path, sys.argv[1:])
    check_series(results)
    check_events(results)
    check_schema(schema_file, [results / "scenario.json", *others])
