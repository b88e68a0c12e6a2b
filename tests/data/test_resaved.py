"""Every kind of input, saved again by a spreadsheet, pandas, NumPy or R, gives what the clean file gives."""

import csv
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import homophily as hp
from homophily.data.networks.groups import read_contacts, read_groups
from homophily.data.population import read_population
from homophily.data.regions import read_regions
from homophily.io.output import write_csv
from homophily.io.table import read_table

IDS = [str(1001 + 2 * k) for k in range(12)]
TIES = [[IDS[k], IDS[(5 * k + 1) % 12]] for k in range(12)]
NODES = [["user", "team"], *([id, "ab"[k % 3 == 0]] for k, id in enumerate(IDS))]
GROUPS = [["1", "2", "4"], ["3", "5"], ["2", "3", "4", "6"], ["1", "6"], ["5"], ["2", "5", "6"]]
LABELS = ["x", "y", "y", "x", "z", "z"]
LONG = [["fips", "race", "count"], *([id, r, str(370 * k + len(r))] for k, id in enumerate(IDS) for r in ("a", "bb"))]
REGIONS = [["fips", "lat", "lon", "area_km2"], *([id, f"33.{k}1", f"-11{k % 4}.5", "90"] for k, id in enumerate(IDS))]
EXPORT = [
    ["GEO_ID", "NAME", "P2_001N", "P2_002N", "P2_003N"],
    ["Geography", "Geographic Area Name", "!!Total:", "!!Total:!!Urban", "!!Total:!!Rural"],
    *([f"0500000US0{id}", f"County {k}, State", str(900 * k + 5), str(900 * k), "5"] for k, id in enumerate(IDS)),
]


def text(rows, separator=",", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, **options).writerows(rows)
    return stream.getvalue()


def save(folder, content, suffix=".csv"):
    """Rows or text as a new file."""
    path = folder / f"{len(list(folder.iterdir()))}{suffix}"
    if suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in content:
            book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
        book.save(path)
    else:
        path.write_bytes((content if isinstance(content, str) else text(content)).encode())
    return path


def people(path):
    found = read_population(path, group="race", count="count")
    return found.regions.tolist(), found.counts.tolist()


def places(path):
    found = read_regions(path)
    return found.ids.tolist(), found.lat.tolist(), found.lon.tolist(), found.area_km2.tolist()


def ties(path):
    return hp.Network(path, directed=True).edge_table().to_numpy().tolist()


def teams(path):
    network = hp.Network(np.array(TIES, dtype=int), path)
    return len(network.nodes), network.nodes["team"].to_numpy()[network.edges].tolist()


def census(path):
    return hp.recode(path).to_numpy().tolist(), hp.read_census(path).drop(columns="name").to_dict()


def groups(path, labels=None):
    found = read_groups(path, {"id": range(1, 7), "label": LABELS} if labels is None else labels)
    return [part.tolist() for part in np.split(found.nodes.iloc[found.members, 1].to_numpy(), found.starts[1:-1])]


KINDS = {
    "population": (LONG, people),
    "regions": (REGIONS, places),
    "edges": ([["a", "b"], *TIES], ties),
    "nodes": (NODES, teams),
    "census": (EXPORT, census),
}
AROUND = {
    "title with a year": ([["Population estimates"], ["2018"], []], []),
    "notes under a heading": ([], [[], ["Notes"], ["1. Counts are rounded."], ["* provisional"]]),
    "source in two cells": ([], [[], ["Source:", "the census"]]),
    "numbered footnote": ([], [[], ["(1)", "As of July"]]),
    "rule and date": ([], [["__________"], ["Stand: 01.02.2024"]]),
    "count of rows": ([], [["(12 rows)"]]),
}


def saved_again(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


WAYS = {
    "R's write.table": lambda rows: text(rows, " ", quoting=csv.QUOTE_ALL),
    "blank lines from Python on Windows": lambda rows: text(rows).replace("\r", "\r\r"),
    "end-of-file mark": lambda rows: text(rows) + "\x1a",
    "two files joined": lambda rows: text(rows[:5]) + "\ufeff" + text(rows[: 1 + (rows is EXPORT)] + rows[5:]),
    "dots in names": lambda rows: text([[name.replace("_", ".") for name in rows[0]], *rows[1:]]),
    "names in lower case": lambda rows: text([[name.lower() for name in rows[0]], *rows[1:]]),
    "reset_index": lambda rows: saved_again(rows).reset_index().to_csv(index=False),
    "ids as formulas": lambda rows: text([[f'="{cell}"' if cell.isdigit() else cell for cell in row] for row in rows]),
}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("way", AROUND)
@pytest.mark.parametrize("kind", KINDS)
def test_text_around_a_table(tmp_path, kind, way, suffix):
    (rows, read), (above, below) = KINDS[kind], AROUND[way]
    assert read(save(tmp_path, above + rows + below, suffix)) == read(save(tmp_path, rows))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", KINDS)
def test_ways_of_saving(tmp_path, kind, way):
    rows, read = KINDS[kind]
    assert read(save(tmp_path, WAYS[way](rows))) == read(save(tmp_path, rows))


@pytest.mark.parametrize("kind", ["population", "regions", "edges", "nodes"])
def test_a_rule_under_the_header(tmp_path, kind):
    (header, *body), read = KINDS[kind]
    assert read(save(tmp_path, [header, ["---"] * len(header), *body])) == read(save(tmp_path, [header, *body]))


@pytest.mark.parametrize(("label", "on_top"), [("Total", False), ("Summe", False), ("", False), ("Total", True)])
@pytest.mark.parametrize("kind", ["regions", "census"])
def test_a_row_of_sums(tmp_path, kind, label, on_top):
    rows, read = KINDS[kind]
    header, body = rows[:-12], rows[-12:]
    total = [label, "", *(f"{sum(float(row[at]) for row in body):g}" for at in range(2, len(rows[0])))]
    assert read(save(tmp_path, header + ([total, *body] if on_top else [*body, total]))) == read(save(tmp_path, rows))


def test_a_total_is_no_respondent(tmp_path):
    rows = [["area", "sex", "weight"], *([f"z{k % 2}", "fm"[k % 3 == 0], f"{k}.5"] for k in range(6))]
    found = hp.recode(save(tmp_path, [*rows, ["Sum", "", "18"]]), variables="sex", count="weight")
    assert found["count"].tolist() == [7, 0.5, 7, 3.5]


def test_a_node_may_be_called_sum_or_source(tmp_path):
    words = [["total", "of"], ["of", "a"], ["source", "of"], ["sum", "of"]]
    assert ties(save(tmp_path, [["from", "to"], *words])) == words


def test_merged_cells_of_a_grouped_frame(tmp_path):
    saved_again(LONG).set_index(["fips", "race"]).to_excel(tmp_path / "grouped.xlsx")
    assert people(tmp_path / "grouped.xlsx") == people(save(tmp_path, LONG))


def test_units_in_brackets(tmp_path):
    assert places(save(tmp_path, [["FIPS", "Lat", "Lon", "Area (km2)"], *REGIONS[1:]]))[3] == [90] * 12


@pytest.mark.parametrize("mark", ".,")
def test_a_final_zero_shows_a_thousands_separator(tmp_path, mark):
    path = save(tmp_path, "a;n\nx;1.234\ny;56\nz;2.310\n".replace(".", mark))
    assert read_table(path, role="test").numbers("n").tolist() == [1234, 56, 2310]


def test_edges_from_numpy_pandas_and_the_middle_of_a_sheet(tmp_path):
    array = np.array(TIES, dtype=int)
    np.savetxt(tmp_path / "numpy.txt", array)
    pd.DataFrame(array).to_csv(tmp_path / "pandas.csv", index=False)
    indented = save(tmp_path, [["Our ties", "", ""], ["", "", ""], *(["", *tie] for tie in TIES)])
    assert ties(tmp_path / "numpy.txt") == ties(tmp_path / "pandas.csv") == ties(indented) == array.tolist()


def test_a_first_tie_between_0_and_1_stays(tmp_path, caplog):
    path = [[k, k + 1] for k in range(20)]
    assert ties(save(tmp_path, path)) == path
    assert "took the first row (0, 1) as a tie" in caplog.text


def test_contacts_from_a_frame_without_names(tmp_path):
    pd.DataFrame([[900 + k, *tie] for k, tie in enumerate(TIES)]).to_csv(tmp_path / "a.csv", index=False)
    assert read_contacts(tmp_path / "a.csv").times.tolist() == list(range(900, 912))


def test_ids_after_the_labels(tmp_path):
    assert teams(save(tmp_path, [row[::-1] for row in NODES])) == teams(save(tmp_path, NODES))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("way", ["none", "title", *list(AROUND)[1:]])
def test_a_group_on_each_line(tmp_path, way, suffix):
    above, below = AROUND.get(way, ([["Bills; by sponsor"], []] * (way == "title"), []))
    assert groups(save(tmp_path, above + GROUPS * 2 + below, suffix)) == groups(GROUPS * 2)


def test_groups_around_a_line_of_text_stay(tmp_path):
    assert groups(save(tmp_path, [*GROUPS[:2], ["Second session"], *GROUPS[2:]])) == groups(GROUPS)


def test_quoted_members_may_hold_the_separator(tmp_path):
    found = read_groups(save(tmp_path, [["Lee, Ann", "Bo"], ["Bo", "Cy", "Lee, Ann"]]))
    assert (found.sizes.tolist(), found.nodes["id"].tolist()) == ([2, 3], ["Bo", "Cy", "Lee, Ann"])


@pytest.mark.parametrize(
    ("rows", "suffix"),
    [
        ([[label] for label in LABELS], ".csv"),
        ([["party"], *([label] for label in LABELS)], ".csv"),
        ([[], [], *([label] for label in LABELS)], ".xlsx"),
        ([row for label in LABELS for row in ([label], [])], ".csv"),
        ([[label, ""] for label in LABELS], ".csv"),
    ],
)
def test_line_k_is_the_label_of_node_k(tmp_path, rows, suffix):
    assert groups(GROUPS, save(tmp_path, rows, suffix)) == groups(GROUPS)


@pytest.mark.parametrize(
    ("lines", "labels"),
    [("x,y,,x,z,z", "xy-xzz"), ("x,y,y,x,z,z,x,y", "xyyxzzxy"), ("x,y,y,x", "xyyx--")],
)
def test_lines_that_shift_nothing(tmp_path, lines, labels):
    found = read_groups(GROUPS, save(tmp_path, lines.replace(",", "\n")))
    assert "".join(found.nodes.sort_values("id")["label"].fillna("-")) == labels


def test_one_weight_with_three_decimals_is_no_thousand(tmp_path):
    path = save(tmp_path, "source,target,weight\na,b,2\nb,c,1.500\nc,d,3\n")
    assert hp.Network(path, weight="weight").weights.tolist() == [2, 1.5, 3]


def test_messages_name_the_node_file(tmp_path):
    nodes, ties = save(tmp_path, NODES), save(tmp_path, TIES)
    contacts = read_contacts(save(tmp_path, [[str(k), *tie] for k, tie in enumerate(TIES)]), nodes)
    for found in (hp.Network(ties, nodes), read_groups(ties, nodes), contacts):
        with pytest.raises(hp.InputError, match=f"^{re.escape(str(nodes))} has no column 'party'"):
            found.labels("party")
        with pytest.raises(hp.InputError, match=f"^{re.escape(str(nodes))}, row 2, column 'team'"):
            found.table.numbers("team")


def test_labels_stay_text_through_csv(tmp_path):
    labels = ["<script>", "=1+1", "$x_$", 'a"b', "'=x", "-1", "+a", "@b", "a;b", "a,b", "(1)", "* c"]
    write_csv(pd.DataFrame({"=id": labels, "n": range(12)}), tmp_path / "a.csv")
    cells = pd.read_csv(tmp_path / "a.csv", header=None)[0]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-1"]
    assert read_table(tmp_path / "a.csv", role="test").text("=id").tolist() == labels


@pytest.mark.parametrize("header", [[], ["home town"]])
@pytest.mark.parametrize("towns", [["New York", "Los Angeles", "New York"], ["New York", "Boston", "San Luis Obispo"]])
def test_a_file_of_labels_that_hold_spaces(tmp_path, header, towns):
    (tmp_path / "labels.txt").write_text("\n".join([*header, *towns * 4]) + "\n")
    network = hp.Network(np.array([[k, (k + 1) % 12] for k in range(12)]), tmp_path / "labels.txt")
    assert list(network.nodes.iloc[:, 1]) == towns * 4
