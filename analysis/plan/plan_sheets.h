/* The columns of the sheets of plan.xlsx, which plan_workbook.c fills. */
#pragma once

#include "analysis/results/table_schema.h"

extern const TableSchema cash_sheet, phase_sheet, order_sheet, limit_sheet, assumption_sheet;
