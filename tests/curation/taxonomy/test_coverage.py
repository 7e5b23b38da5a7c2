import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curation import taxonomy
from manifests import parquet, schema
from manifests.headers import Credit, SourceHeader
from manifests.workspace import Workspace

KINDS = {"web": "compcars", "mine": "folders"}


def vehicles(rows):
    frame = pd.DataFrame(rows, columns=["source", "raw_label", "year"], dtype=object)
    return frame.astype({"source": "str", "raw_label": "str", "year": "Int16"})


def named(frame):
    columns = frame[["make", "model", "year"]].astype(object)
    return list(columns.where(columns.notna(), None).itertuples(index=False, name=None))


@pytest.fixture
def workspace(tmp_path):
    labels = {
        "mine": ["VW Golf", "vw_golf", "Audi", "Toyota Corola", *["Volksvagen Polo"] * 2, None],
        "web": ["BWM/BWM X5"],
    }
    tables = "".join(f'[sources.{n}]\nkind = "{k}"\npath = "{n}"\n' for n, k in KINDS.items())
    (tmp_path / "motorpool.toml").write_text(f"format = 1\n{tables}")
    workspace = Workspace.open(tmp_path)
    for name, kind in KINDS.items():
        frame = vehicles([(name, label, None) for label in labels[name]])
        counts = {"rows": len(frame), "rejects": 0, "metadata_files": 0}
        credit = Credit(title=name, terms="")
        header = SourceHeader(inputs="", digest="", name=name, kind=kind, credit=credit, **counts)
        parquet.write(workspace.source_file(name), parquet.to_table(frame, schema.SOURCE), header)
    return workspace


def test_the_sources_year_and_kind_take_part_in_naming(names):
    frame = vehicles(
        [
            ("mine", "VW Beetle 2004", None),
            ("mine", "VW Beetle 2004", 1968),
            ("mine", "VW Beetle 2004", 5008),
            ("web", "Volkswagen/Jetta", 2012),
            ("mine", "Volkswagen/Jetta", 2012),
            ("mine", None, 1999),
            ("mine", "Zorg", None),
        ]
    )
    assert named(taxonomy.name_vehicles(frame, names, KINDS)) == [
        ("Volkswagen", "Beetle", 2004),
        ("Volkswagen", "Type 1", 1968),
        ("Volkswagen", "Beetle", 2004),
        ("Volkswagen", "Jetta (China)", 2012),
        ("Volkswagen", "Jetta", 2012),
        (None, None, 1999),
        (None, None, None),
    ]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(list(KINDS)),
            st.sampled_from([None, "", "VW Jetta", "vw_bug_1970", "Audi", "Audi Zorg"]),
            st.sampled_from([None, 1968, 2012]),
        ),
        max_size=20,
    )
)
def test_naming_a_table_equals_naming_each_row(names, rows):
    frame = vehicles(rows).set_axis([7] * len(rows))
    result = taxonomy.name_vehicles(frame, names, KINDS)
    each = [names.resolve(label or "", source, KINDS[source], year) for source, label, year in rows]
    assert named(result) == [(found.make, found.model, found.year) for found in each]
    assert [str(dtype) for dtype in result[["make", "model", "year"]].dtypes] == [
        "str",
        "str",
        "Int16",
    ]


def test_check_lists_unknown_labels_and_only_suggests(workspace):
    unknown = taxonomy.check(workspace)
    assert [(u.source, u.label, u.rows, u.make, u.model, u.suggestions[0]) for u in unknown] == [
        ("mine", "Volksvagen Polo", 2, None, None, "Volkswagen Polo"),
        ("mine", "Toyota Corola", 1, "Toyota", "Corola", "Toyota Corolla"),
    ]


def test_the_users_rows_clear_the_list(workspace):
    rows = "label,make,model\nVolksvagen,VW,\nToyota Corola,Toyota,Corolla\n"
    workspace.taxonomy_file.write_text(rows)
    assert taxonomy.check(workspace) == []


def test_a_row_for_a_source_that_does_not_exist_is_reported(workspace, caplog):
    workspace.taxonomy_file.write_text("label,make,model,source\na,VW,Golf,mien\n")
    taxonomy.check(workspace)
    assert "line 2, has no effect" in caplog.text


def test_naming_vehicles_for_a_build_reports_it_too(workspace, caplog):
    workspace.taxonomy_file.write_text("label,make,model,source\na,VW,Golf,mien\n")
    names = taxonomy.load(workspace.taxonomy_file)
    taxonomy.name_vehicles(vehicles([("mine", "a", None)]), names, KINDS)
    assert "no source named 'mien'" in caplog.text


def test_show_counts_rows_and_names_by_source(workspace):
    assert taxonomy.show(workspace) == [
        taxonomy.Coverage("mine", rows=7, labels=5, with_make=4, with_model=3, makes=3, models=2),
        taxonomy.Coverage("web", rows=1, labels=1, with_make=1, with_model=1, makes=1, models=1),
    ]
