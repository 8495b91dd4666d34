"""Reads data through the data stage, and gives it back as plain values."""

import math

import openpyxl

from selectreport.data import load_inputs


def load(data, target="y", features=None, **dataset):
    return load_inputs({"dataset": dataset, "target": target, "features": features}, data)[1]


def plain(column):
    """Each row's number or label, or None."""
    values = [None if math.isnan(value) else value for value in column.values.tolist()]
    return [column.levels[int(v)] if column.levels and v is not None else v for v in values]


def contents(dataset):
    """Each column's type and values, by name."""
    columns = [*map(dataset.column, dataset.features), dataset.target]
    return {column.name: (column.type, plain(column)) for column in columns}


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def one_column(folder, cells, feature="infer", separator=",", **dataset):
    """The column `x` of a file that holds these cells."""
    rows = [f'"{cell}"{separator}{index % 2}\n' for index, cell in enumerate(cells)]
    path = saved(folder, f"x{separator}y\n" + "".join(rows))
    return load(path, features={"x": feature}, **dataset).column("x")


def workbook(path, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(path)
    return path
