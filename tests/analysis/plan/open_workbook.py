"""Opens a plan's workbook with openpyxl, and holds it against summary.json. Usage: open_workbook.py FOLDER

Prints the plan's name, the names of its phases and the format of its money."""
import datetime
import json
import math
import pathlib
import sys

import openpyxl

folder = pathlib.Path(sys.argv[1])
summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
book = openpyxl.load_workbook(folder / "plan.xlsx")
assert book.sheetnames == ["Summary", "Cash flow", "Phases", "Orders", "Limits", "Assumptions"]
assert not [cell for sheet in book for row in sheet.rows for cell in row if cell.data_type == "f"], "a formula"

cash = {column[0]: column[1:] for column in zip(*book["Cash flow"].values)}
quarters = summary["finance"]["quarters"]
assert list(cash["Quarter"]) == [quarter["quarter"] for quarter in quarters]
parts = ["Revenue, less credits", "Energy", "Upkeep", "Capital", "Residual value"]
for column, quarter in enumerate(quarters):
    assert math.isclose(cash["Net cash flow"][column], quarter["net"])
    assert math.isclose(sum(cash[part][column] for part in parts), quarter["net"])

answers = dict(book["Summary"].values)
assert math.isclose(answers["Net present value"], sum(cash["Present value"]))
assert math.isclose(answers["Net cash flow to the horizon"], sum(cash["Net cash flow"]))
assert answers["Payback date"] == datetime.datetime.fromisoformat(summary["finance"]["payback_date"])
assert math.isclose(sum(cell.value for cell in book["Orders"]["G"][1:]), summary["cost"]["capital"])
assert book["Assumptions"].max_row == 1 + len(summary["assumptions"])

names = " ".join(cell.value for cell in book["Phases"]["A"][1:])
sys.stdout.buffer.write(f"{answers['Plan']}\n{names}\n{book['Cash flow']['B2'].number_format}\n".encode())
