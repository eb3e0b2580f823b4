"""One survey of 5 species at 3 sites, in each form that the field's tools write."""

import bz2
import gzip
import json
import lzma
import zipfile
from pathlib import Path

import pytest

from unseen import InputError, Spectrum, read, read_counts, read_survey

FILES = Path(__file__).with_name("files")
SURVEY = {
    "001": {"sp1": 9, "sp2": 3, "sp3": 1, "sp5": 1},
    "002": {"sp2": 6, "sp3": 1, "sp4": 2},
    "NA": {"sp1": 4, "sp3": 2, "sp4": 1, "sp5": 1},
}
TABLES = [
    "excel_europe.csv",
    "field.xlsx",
    "long_with_duplicates.csv",
    "mothur.shared",
    "qiime.tsv",
    "r_write_table.tsv",
    "site_by_species_with_metadata.csv",
    "species_by_site.csv",
    "table_hdf5.biom",
    "table_json.biom",
]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("name", TABLES)
def test_every_form_gives_the_survey_without_an_option(name):
    assert read_counts(FILES / name) == SURVEY
    samples = read(FILES / name)
    assert samples == {site: Spectrum.from_counts(counts) for site, counts in SURVEY.items()}
    assert "3 samples, 5 kinds, 31 draws" in samples.notes[0]


@pytest.mark.parametrize("name", TABLES)
def test_the_format_is_known_by_content_even_inside_gzip(name, saved):
    assert read_counts(saved(gzip.compress((FILES / name).read_bytes()), "upload")) == SURVEY


@pytest.mark.parametrize("name", TABLES)
def test_sites_taken_as_units_give_presence_data(name):
    assert list(read(FILES / name, presence=True).values()) == [Spectrum({2: 4, 3: 1}, units=3)]


@pytest.mark.parametrize(
    ("name", "remark"),
    [
        ("excel_europe.csv", "left out the row Total"),
        ("qiime.tsv", "left out the column taxonomy"),
        ("site_by_species_with_metadata.csv", "left out the columns year, elevation"),
        ("mothur.shared", "at label 0.03"),
    ],
)
def test_the_note_names_what_was_left_out(name, remark):
    assert remark in read(FILES / name).notes[0]


def test_another_mothur_label_can_be_chosen():
    found = read_counts(FILES / "mothur.shared", otu_label="0.05")
    assert found["001"] == {"sp1": 12, "sp2": 1, "sp4": 1}


def test_incidence_lists_need_their_shape_named_since_counts_look_the_same():
    with pytest.raises(InputError, match='shape="incidence"'):
        read(FILES / "incidence_freq.txt")
    assert read(FILES / "incidence_freq.txt", shape="incidence") == {
        "forest": Spectrum({9: 1, 5: 1, 2: 1, 1: 2}, units=10),
        "field": Spectrum({4: 1, 1: 2}, units=6),
    }


def test_a_gbif_download_keeps_rows_with_stray_quotes_and_drops_absences():
    path = FILES / "gbif_like.csv"
    assert read_counts(path) == {"gbif_like": {"Aus bus": 2, "Aus cus": 1}}
    assert "left out 1 row of absence; left out 1 row without a kind" in read(path).notes[0]
    assert read_counts(path, count="individualCount")["gbif_like"] == {"Aus bus": 4, "Aus cus": 1}
    assert read(path, unit="eventID")["gbif_like"] == Spectrum({1: 1, 2: 1}, units=2)


def test_a_darwin_core_archive_is_read_from_its_occurrences(tmp_path):
    members = {"meta.xml": "<archive/>", "occurrence.txt": (FILES / "gbif_like.csv").read_bytes()}
    found = read_counts(zipped(tmp_path / "download.zip", members))
    assert found == {"download": {"Aus bus": 2, "Aus cus": 1}}


def test_a_qiime_artifact_is_read_from_its_feature_table(tmp_path):
    table = (FILES / "table_hdf5.biom").read_bytes()
    members = {"id/VERSION": "QIIME 2", "id/data/feature-table.biom": table}
    assert read_counts(zipped(tmp_path / "table.qza", members)) == SURVEY
    with pytest.raises(InputError, match="not a FeatureTable"):
        read(zipped(tmp_path / "tree.qza", {"id/VERSION": "", "id/data/tree.nwk": "();"}))


def test_a_dense_biom_table_is_read(saved):
    table = json.loads((FILES / "table_json.biom").read_text())
    dense = [[counts.get(row["id"], 0) for counts in SURVEY.values()] for row in table["rows"]]
    text = json.dumps(table | {"matrix_type": "dense", "data": dense}, indent=1)
    assert read_counts(saved(text, "dense.biom")) == SURVEY


def test_airr_clones_are_genes_with_a_junction_weighted_by_duplicates(saved):
    rows = [
        "sequence_id\tv_call\tj_call\tjunction\tduplicate_count\tclone_id",
        "a\tV1\tJ1\tTGT\t3\t",
        "b\tV1\tJ1\tTGT\t2\t",
        "c\tV2\tJ1\tTGT\t\t",
        "d\tV2\tJ1\t\t7\t",
    ]
    found = read_counts(saved("\n".join(rows), "airr.tsv"))
    assert found == {"airr": {"V1 | J1 | TGT": 5, "V2 | J1 | TGT": 1}}


def test_the_two_chains_of_one_cell_count_once(saved):
    text = "sequence_id\tcell_id\tclone_id\na\tc1\t7\nb\tc1\t7\nc\tc2\t7\nd\tc3\t8\ne\tc3\t8\n"
    assert read(saved(text))["data"] == Spectrum({1: 1, 2: 1})


@pytest.mark.parametrize("name", ["field.xlsx", "table_hdf5.biom", "table_json.biom"])
def test_a_truncated_file_is_an_error(name, saved):
    whole = (FILES / name).read_bytes()
    with pytest.raises(InputError, match="cut short"):
        read(saved(whole[: 2 * len(whole) // 3], name))


@pytest.mark.parametrize("name", ["mothur.shared", "qiime.tsv", "species_by_site.csv"])
def test_a_table_cut_inside_a_row_is_an_error(name, saved):
    lines = (FILES / name).read_text().splitlines(keepends=True)
    with pytest.raises(InputError, match=r"line 4 .* cut short"):
        read(saved("".join(lines[:3]) + lines[3][:5], name))


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_compressed_file_is_read_whole_or_not_at_all(module, saved):
    packed = module.compress((FILES / "species_by_site.csv").read_bytes())
    assert read_counts(saved(packed)) == SURVEY
    with pytest.raises(InputError, match="cut short"):
        read(saved(packed[:-6]))


def test_an_archive_past_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("unseen.reading.formats.archives.MOST_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(zipped(tmp_path / "big.zip", {"a.csv": "a\n" * 1000}))


def test_the_ranks_of_a_type_frequency_list_are_not_taken_for_classes(tmp_path):
    path = tmp_path / "words.tfl"
    path.write_text("k\tf\ttype\n1\t50\tthe\n2\t20\tof\n3\t1\tcat\n4\t1\tdog\n")
    assert dict(read(path)["words"]) == {1: 2, 20: 1, 50: 1}


def test_conllu_gives_its_forms_in_order(saved):
    words = [("1-2", "du", "_"), ("1", "de", "de"), ("2", "le", "le"), ("3", "la", "le")]
    sentence = "".join(f"{n}\t{form}\t{lemma}\tX\t_\t_\t0\tdep\t_\t_\n" for n, form, lemma in words)
    path = saved(f"# sent_id = 1\n{sentence}\n# sent_id = 2\n{sentence}\n", "text.conllu")
    assert read_counts(path)["text"] == {"de": 2, "le": 2, "la": 2}
    assert read_counts(path, kind="lemma")["text"] == {"de": 2, "le": 4}
    assert read_survey(path).plan.ordered


def test_kaiju_leaves_out_the_reads_without_a_species(saved):
    rows = [
        "50\t5\t818\tAus bus",
        "10\t1\t819\tAus cus",
        "20\t2\t10239\tViruses",
        "20\t2\tNA\tother",
    ]
    text = "file\tpercent\treads\ttaxon_id\ttaxon_name\n" + "".join(f"run\t{r}\n" for r in rows)
    assert read_counts(saved(text)) == {"run": {"Aus bus": 5, "Aus cus": 1}}


def test_umi_tools_groups_are_the_molecules(saved):
    rows = [f"r{n}\t{n // 2}\tACGT\tACGT\t{n // 2}\n" for n in range(5)]
    path = saved("read_id\tposition\tumi\tfinal_umi\tunique_id\n" + "".join(rows))
    assert read_counts(path)["data"] == {"0": 2, "1": 2, "2": 1}


def test_airr_with_only_a_consensus_count_is_asked_about(saved):
    path = saved("sequence_id\tjunction\tconsensus_count\na\tTGTGCC\t5\nb\tTGTGCA\t1\n")
    with pytest.raises(InputError, match=r"(?s)2 kinds, 6 draws.*2 kinds, 2 draws"):
        read(path)


@pytest.mark.parametrize("large", [False, True])
def test_a_dotted_name_reaches_into_json_records(large, saved, as_if_large):
    lines = ['{"user": {"id": "a"}}', '{"user": {"id": "a"}}', '{"user": {"id": 7}}', '{"user": 1}']
    if large:
        as_if_large()
    assert read_counts(saved("\n".join(lines) + "\n"), kind="user.id")["data"] == {"a": 2, "7": 1}
