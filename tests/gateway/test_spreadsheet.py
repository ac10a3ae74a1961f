import csv
import io
from dataclasses import replace

import pytest

from portico.gateway.spreadsheet import as_csv
from tests.support.records import walk


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits_them(store, delimiter):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a;=1+1", 'a;"=1+1', "＝1"]
    passage = walk(store)
    text = "".join(as_csv(replace(passage, person=name, external_id=name, camera=name) for name in names))
    rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
    assert len(rows) == 1 + len(names)
    assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@＝"))]


def test_other_text_is_unchanged_however_many_chunks_it_takes(store):
    names = ["<b>x</b>", "a/b#+", "../x", "José 김", 'Doe, "J."', "Anne-Marie"] * 400
    passage = walk(store)
    chunks = list(as_csv(replace(passage, person=name, external_id="00417") for name in names))
    rows = list(csv.DictReader(io.StringIO("".join(chunks))))
    assert len(chunks) > 1
    assert [(row["person"], row["external_id"]) for row in rows] == [(name, "00417") for name in names]
