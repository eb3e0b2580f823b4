"""Whatever a table's columns are called, its structure finds them, or a question offers them."""

import numpy as np
import pandas as pd
import pytest

from unseen import InputError, read

from .test_doubts import SPECIES, community, draws, melted
from .test_field_tables import totals


def offered(source, **options):
    """Return the kinds and the draws of each reading, once its advice is seen to give them."""
    with pytest.raises(InputError, match="one of these") as asked:
        read(source, **options)
    for trial in asked.value.trials:
        assert draws(read(source, **options, **trial.options)) == trial.totals.draws
    return [(trial.totals.kinds, trial.totals.draws) for trial in asked.value.trials]


@pytest.fixture
def rows():
    return melted(community()).reset_index(drop=True)


@pytest.fixture
def truth(rows):
    return rows["species"].nunique(), rows["count"].sum()


@pytest.fixture
def records(rows):
    return (
        rows.loc[rows.index.repeat(rows.pop("count"))]
        .sample(frac=1, random_state=0)
        .sort_values("plot", kind="stable")
    )


@pytest.mark.parametrize("large", [False, True])
def test_a_column_of_species_that_fails_far_below_the_head_is_passed_over(
    large, saved, as_if_large
):
    rows = melted(community(sites=400))
    rows.insert(1, "species_code", rows["species"].str[8:12].str.upper())
    rows.loc[rows.index[1500:][rows["species"][1500:] > SPECIES[11]], "species"] = "NA"
    if large:
        as_if_large()
    found = read(saved(rows.to_csv(index=False)))
    assert "kind: species_code" in found.notes[0]
    assert draws(found) == rows["count"].sum()


def test_distance_bands_are_offered_as_the_parts_of_a_count(rows, truth):
    band, count = np.random.default_rng(0).integers(5, size=len(rows)), rows.pop("count")
    rows.insert(1, "Beaufort", rows["plot"].str[1:].astype(int) % 4)
    for n, name in enumerate(["0-25", "25-50", "50-75", "75+", "flying"]):
        rows[name] = count.where(band == n)
    assert offered(rows)[0] == truth


def test_the_numbers_of_plots_are_no_counts(truth, records):
    numbered = records.assign(plot=1 + (records["plot"] > "P4")).rename(columns={"plot": "parc"})
    assert totals(numbered) == (2, *truth)


def test_a_count_under_a_name_like_an_identifier_is_counted(rows, truth):
    assert totals(rows.rename(columns={"count": "butterfly.no"}))[1:] == truth


def test_a_yes_or_no_beside_individuals_is_no_count(truth, records):
    records["plot"] += "_" + pd.Series(np.arange(len(records)) // 2, records.index).astype(str)
    records["kept"] = np.where(np.arange(len(records)) % 3, "yes", "no")
    assert totals(records)[1:] == truth


def test_ones_beside_cover_are_no_counts(rows, truth):
    cover = rows.assign(percent_cover=rows["count"] / 2, count=1)
    assert "percent_cover" in read(cover, presence=True).notes[0].partition(";")[0]


def test_kinds_without_a_count_are_not_dropped_in_silence(rows, truth):
    rows["count"] = rows["count"].where(rows["count"] > 1).astype("Int64")
    assert offered(rows)[0] == truth


def test_na_among_listed_zeros_is_a_visit_that_was_missed(truth):
    weeks = community().rename_axis(columns="species").stack().rename("count").reset_index()
    missed = weeks.assign(count="NA", plot=weeks["plot"] + "b").sample(frac=0.5, random_state=0)
    assert totals(pd.concat([weeks, missed]).astype(str))[1:] == truth


@pytest.mark.parametrize("between", [False, True])
def test_an_epithet_is_joined_to_its_genus_in_any_language(between, truth, records):
    number = records.pop("species").map(SPECIES.index)
    records["Gênero"] = [f"Car{'abcdef'[n % 6]}bus" for n in number]
    if between:
        records["nota"] = np.where(number % 5, "", "cf.")
    records["Epíteto"] = [f"{'abcd'[n // 6]}ratus" for n in number]
    assert totals(records)[1:] == truth


def test_a_sequence_for_each_isolate_is_not_the_kind(truth, records):
    rng = np.random.default_rng(0)
    records["cluster"] = "OTU" + records.pop("species").map(SPECIES.index).astype(str)
    records["read"] = ["".join(rng.choice([*"ACGT"], 40)) for _ in range(len(records))]
    assert totals(records)[1:] == truth


def test_na_is_no_otu(rows, truth):
    rows["species"] = "OTU" + rows["species"].map(SPECIES.index).astype(str)
    lost = pd.DataFrame({"plot": ["P0"], "species": "NA", "count": 40})
    assert totals(pd.concat([rows, lost]).rename(columns={"species": "otu.97"}))[1:] == truth


def test_a_feature_of_an_excavation_is_not_taken_for_a_kind(truth, records):
    records["feature"] = [f"81/{n // 9 % 7}" for n in range(len(records))]
    records["Stil"] = records.pop("species").str[8:].str.title()
    assert totals(records)[1:] == truth


def test_larger_groups_in_latin_do_not_hide_the_kinds(rows, truth):
    rows.insert(1, "Gruppe", [f"Car{'abc'[SPECIES.index(s) % 3]}bidae" for s in rows["species"]])
    rows.insert(2, "Sorte", rows.pop("species").str[8:].str.title())
    assert totals(rows)[1:] == truth
    rows["Gruppe"] = rows["Gruppe"].str.replace("idae", "optera")
    rows["Sorte"] = [f"forme {'x' * SPECIES.index(f'Carabus {s.lower()}')}" for s in rows["Sorte"]]
    assert truth in offered(rows)


def test_kinds_with_numbers_for_names_are_offered(truth, records):
    records["Cod. Esp."] = records.pop("species").map(SPECIES.index) + 1
    records["CAP"] = np.random.default_rng(0).gamma(4, 3, len(records)).round(1)
    assert truth in offered(records)


def test_a_few_hosts_beside_many_columns_are_not_the_kinds():
    table = community(sites=30).set_axis(
        [f"{letter}japo" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"], axis=1
    )
    hosts = table.assign(species=np.resize([*"NMH"], 30))[["species", *table]].rename_axis(None)
    assert totals(hosts)[1:] == (table.any().sum(), table.sum().sum())


def test_a_block_in_alphabetical_order_is_offered_among_other_numbers():
    table = community(sites=30).rename(columns=lambda name: f"{name[8].upper()}lliu")
    seeds = community(1, 30).iloc[:, :6].set_axis([f"{n}Seeds" for n in "CEGLMP"], axis=1)
    both = pd.concat([table, 9 * seeds], axis=1).assign(InvCover=np.resize([0, 0, 5, 1], 30))
    assert (table.any().sum(), table.sum().sum()) in offered(both)


def test_the_dominant_species_of_each_plot_is_not_the_kind():
    table = community(sites=30).rename(columns=lambda name: name[8:] + "x" * SPECIES.index(name))
    plots = table.assign(vegetation=np.resize(SPECIES[:3], 30), abundance=np.resize([1, 4, 2], 30))
    assert offered(plots.reset_index())[0] == (table.any().sum(), table.sum().sum())


def test_a_few_columns_of_large_numbers_may_describe_the_sites():
    rng = np.random.default_rng(0)
    values = rng.integers(3, 300, (40, 3)) * (rng.random((40, 3)) > 0.2)
    sites = pd.DataFrame(values, pd.Index([f"S{n}" for n in range(40)], name="site"))
    assert offered(sites.set_axis(["denivele", "exposition", "pente"], axis=1)) == [
        (3, values.sum())
    ]


def test_all_the_cells_that_are_no_numbers_are_settled_at_once():
    table = community().astype(str)
    table.iloc[0, 3:9] = ["lost", "8.75.", "5-Apr", "wet", "??", "torn"]
    assert offered(table)[0][1] == community().sum().sum() - community().iloc[0, 3:9].sum()


def test_crosses_among_counts_may_each_count_one(rows, truth):
    rows["count"] = [("+" * (1 + n % 4) if k == 1 else str(k)) for n, k in enumerate(rows["count"])]
    assert truth in offered(rows)


def test_a_last_remark_that_holds_the_delimiter_can_be_left_out(rows, truth, saved):
    text = rows.assign(source="seen").to_csv(index=False).replace("seen", "seen, twice", 1)
    assert offered(saved(text))[0] == truth


def test_a_header_that_recurs_with_its_spaces_is_no_row(rows, truth, saved, as_if_large):
    text = rows.rename(columns={"plot": "plot "}).to_csv(index=False)
    assert draws(read(saved(text + text))) == 2 * truth[1]
    as_if_large()
    assert draws(read(saved(text + text))) == 2 * truth[1]


def test_cover_that_often_fills_its_plot_is_asked_about():
    table = community(sites=40)
    cover = np.floor(table.div(table.sum(axis=1), axis=0).mul(np.resize([90, 60, 35], 40), axis=0))
    cover.iloc[::3, 0] += 100 - cover.iloc[::3].sum(axis=1)
    with pytest.raises(InputError, match="never to more"):
        read(cover.astype(int))


def test_rounded_densities_are_known_by_their_ties():
    table = community(sites=30)
    with pytest.raises(InputError, match="as densities do"):
        read(((table + 2) * (table > 0)).mul(np.linspace(219.2, 730.7, 30), axis=0).round())
    reads = np.random.default_rng(0).poisson(300 * table)
    assert draws(read(pd.DataFrame(reads, table.index, SPECIES))) == reads.sum()


def test_no_species_is_lost_from_cover_that_has_na_for_zero():
    cover = community(sites=60).T.rename_axis("species").astype(float)
    cover.iloc[::4] /= 2.5
    cover = cover.rename(index={SPECIES[8]: "Carex_cary_eric"}).where(lambda c: c > 1)
    found = read(cover.astype(object).fillna("NA").astype(str), presence=True)
    assert next(iter(found.values())).kinds == cover.notna().any(axis=1).sum()


def test_amounts_of_many_kinds_are_not_passed_over_for_a_sheet_of_sites(rows, tmp_path):
    sites = pd.DataFrame(np.random.default_rng(0).poisson(2, (40, 4)), columns=[*"wxyz"])
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        rows.assign(count=rows["count"] / 3).to_excel(book, sheet_name="survey", index=False)
        sites.rename(index="S{}".format).rename_axis("site").to_excel(book, sheet_name="slopes")
    with pytest.raises(InputError, match="the sheet survey"):
        read(tmp_path / "book.xlsx")


def test_a_full_name_is_offered_where_genus_and_epithet_run_kinds_together(rows, truth):
    number = rows.pop("species").map(SPECIES.index)
    rows["Genus"], rows["Species"] = "Ugia", "sp" + (number % 8).astype(str)
    rows["full"] = [f"Carab{'aei'[n // 8]}dae sp{n % 8}" for n in number]
    assert offered(rows)[0] == truth


def test_many_plots_may_be_numbered_afresh_in_each_stand():
    rows = melted(community(sites=32))
    number = rows["plot"].str[1:].astype(int)
    rows.insert(0, "Bestand", np.where(number < 12, "L1", "L2"))
    assert totals(rows.assign(plot=1 + np.where(number < 12, number, number - 12)))[0] == 32


def test_subplots_do_not_part_units_whose_names_tell_their_site(rows):
    rows.insert(0, "site", np.where(rows["plot"] < "P4", "Nord", "Sued"))
    rows.insert(2, "subplot", np.resize([5, 30, 55], len(rows)))
    assert [sample.units for sample in read(rows, unit="plot").values()] == [6, 6]
    assert [sample.units for sample in read(rows, unit="plot", pool=True).values()] == [12]


def test_an_area_in_words_is_a_place(rows, truth):
    assert totals(rows.assign(Área=rows.pop("plot"))) == (12, *truth)


def test_a_site_amid_others_is_one_whatever_its_name():
    table = community(sites=17).rename(index={"P8": "TAG"}) // 3
    assert totals(table)[::2] == (17, table.sum().sum())


def test_a_column_of_a_block_is_never_offered_as_the_kind():
    table = community(sites=60).rename(columns=lambda name: name[8:].title() + "us_sp") // 2
    readings = offered(table.assign(bitipocombe=np.resize([0, 0, 7, 0, 1], 60)))
    assert min(kinds for kinds, _ in readings) >= table.any().sum()


def test_morphospecies_of_unknown_genus_are_told_apart_by_their_families(rows, truth):
    number = rows.pop("species").map(SPECIES.index)
    rows["Family"] = np.where(number == 1, "Erebidae", "Geometridae")
    rows["Genus"] = np.where(number < 2, "NA", "Ugia")
    rows["Species"] = "sp" + number.clip(lower=1).astype(str)
    assert totals(rows)[1:] == truth


def test_a_plot_of_two_years_is_one_unit_unless_they_are_kept_apart(rows):
    years = pd.concat([rows.assign(year=2021), rows.assign(year=2022)])
    found = read(years, presence=True)
    assert 'sample=["year", "plot"] would keep apart' in found.notes[0]
    assert [sample.units for sample in found.values()] == [12]
    apart = read(years, presence=True, sample=["year", "plot"])
    assert [sample.units for sample in apart.values()] == [24]


def test_a_log_offers_the_column_whose_many_labels_recur(saved):
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(0, 900, (400, 2)), columns=["paid", "refunded"])
    log.insert(0, "created", pd.date_range("2024-01-01", periods=400, freq="h"))
    log["customer"] = [f"cus_{n}x" for n in rng.integers(0, 150, 400)]
    assert (log["customer"].nunique(), 400) in offered(saved(log.to_csv(index=False)))


def test_each_column_beside_rising_classes_is_offered_as_a_histogram(saved):
    lines = [f"{k},{64 // k},{32 // k}" for k in range(1, 9)]
    found = offered(saved("\n".join(["counts,before,after", *lines])))
    assert found[0] == (sum(64 // k for k in range(1, 9)), sum(64 // k * k for k in range(1, 9)))
