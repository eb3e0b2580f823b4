"""A table is read in silence where nobody would doubt it, and asked about where anyone would."""

import numpy as np
import pandas as pd
import pytest

from unseen import InputError, Spectrum, read, read_counts, read_survey
from unseen.reading.assembly import survey_in
from unseen.reading.options import Options

SPECIES = [f"Carabus {letter}atus" for letter in "abcdefghijklmnopqrstuvwx"]


def community(seed=0, sites=12):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(0, 1.6, len(SPECIES)) * rng.gamma(1, 1, (sites, len(SPECIES)))
    names = pd.Index([f"P{n}" for n in range(sites)], name="plot")
    return pd.DataFrame(rng.poisson(means), names, SPECIES)


def melted(table):
    rows = table.rename_axis(columns="species").stack().rename("count").reset_index()
    return rows[rows["count"] > 0]


def draws(found):
    return sum(sample.draws for sample in found.values())


def recoded(scale):
    table = community()
    steps = np.random.default_rng(1).choice(scale, table.shape)
    return (table > 0) * steps


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(
    ("table", "sign"),
    [
        (recoded([1, 1, 2, 2, 3, 4, 5]), "stop short at 5"),
        (recoded([1, 2, 2, 3, 4, 8, 18, 38, 63]), "only a few steps"),
        (community() * 8, "multiples of 8"),
    ],
)
def test_whole_numbers_that_are_no_counts_are_asked_about(table, sign, long, saved):
    path = saved(melted(table).to_csv(index=False) if long else table.to_csv())
    with pytest.raises(InputError, match=sign):
        read(path)
    assert read_survey(path, shares=True).plan.holds == "amounts"
    assert read(path, presence=True)["data"].draws == (table > 0).sum().sum()
    assert draws(read(path, as_counts=True)) == table.sum().sum()


@pytest.mark.parametrize("seed", range(20))
def test_counts_are_not_taken_for_a_scale(seed, saved):
    table = community(seed) // (1 + seed % 5)
    assert draws(read(saved(table.to_csv()))) == table.sum().sum()


def test_presence_is_not_presumed_of_other_files(saved):
    paths = [saved(((community() > 0) + 0).to_csv(), "a.csv"), saved(community().to_csv(), "b.csv")]
    with pytest.raises(InputError, match="only which kinds are present"):
        read(paths)


def test_a_job_that_compares_is_offered_no_reading_of_one_sample(saved):
    path = saved(((community() > 0) + 0).to_csv())
    with pytest.raises(InputError, match="presence=True and group=") as asked:
        survey_in(path, Options(wants="labels", as_draws=True, compares=True))
    assert [trial.totals.samples for trial in asked.value.trials] == [12]


@pytest.mark.parametrize("rows", [1, 4])
def test_a_checklist_or_an_experiment_is_no_sample(rows, saved):
    path = saved("species,guild\n" + "".join(f"{name},ground\n" for name in SPECIES * rows))
    with pytest.raises(InputError, match=f"gives each kind {rows} row"):
        read(path)
    assert draws(read(path, shape="records")) == rows * len(SPECIES)


def test_the_total_of_a_measurement_is_no_count(saved):
    rows = [f"{SPECIES[n % 7 % 4]},{11 + n * 7 % 30}" for n in range(30)]
    assert draws(read(saved("\n".join(["species,total_length", *rows])))) == 30


def test_a_column_of_classes_does_not_hide_finer_names(saved):
    rows = [f"Polychaeta,{name.split()[1].title()}" for name in SPECIES + SPECIES[:5]]
    path = saved("\n".join(["taxon,genus", *rows]))
    with pytest.raises(InputError, match=r'(?s)24 kinds, 29 draws.*kind="genus"'):
        read(path)


def test_places_that_cross_make_the_finest_samples(saved):
    path = saved("site,plot,species\nA,1,a\nB,1,a\nA,2,b\nA,2,a\n")
    assert list(read(path)) == ["A | 1", "B | 1", "A | 2"]
    assert list(read(path, group="site")) == ["A", "B"]


def test_unnamed_columns_that_tell_a_species_rows_apart_are_the_sample(saved):
    rows = melted(community())
    number = rows.pop("plot").str[1:].astype(int)
    rows.insert(0, "Hang", np.where(number % 2, "Nord", "Sued"))
    rows.insert(0, "Tal", [f"Tal{letter}" for letter in np.array([*"abcdef"])[number // 2]])
    found = read(saved(rows.to_csv(index=False)))
    assert (len(found), draws(found)) == (12, rows["count"].sum())


def test_missing_cells_in_a_block_count_nothing(saved):
    table = community().astype("Int64")
    table.iloc[3] = None
    found = read(saved(table.to_csv(na_rep="NA")))
    assert (found.empty, draws(found)) == (("P3",), table.sum().sum())
    assert "took NA for 0 in 24 cells" in found.notes[0]
    table.iloc[5:9, :6] = None
    found = read(saved(table.to_csv(na_rep="NA")))
    assert draws(found) == table.sum().sum()
    assert "took NA for 0 in 48 cells" in found.notes[0]


def test_many_missing_counts_in_a_list_of_what_was_seen_are_asked_about(saved):
    rows = melted(community()).astype({"count": "Int64"})
    rows.iloc[::4, -1] = None
    with pytest.raises(InputError, match="NA means seen"):
        read(saved(rows.to_csv(index=False, na_rep="NA")))


def test_a_species_that_is_marked_with_letters_is_not_dropped(saved):
    table = community().astype(object)
    table[SPECIES[5]] = ["P", "", ""] * 4
    with pytest.raises(InputError, match="holds 'P'"):
        read(saved(table.to_csv()))


def test_a_second_header_shows_by_what_it_lacks(saved):
    table = community().T.rename_axis("species").rename(index=lambda name: name[8:].title())
    table.insert(0, "family", "Carabidae")
    table.loc["Streu"] = ["", 0, 40, 3, 12, 1, 70, 2, 25, 0, 9, 33, 5]
    path = saved(table.iloc[[-1, *range(24)]].to_csv())
    with pytest.raises(InputError, match="the row Streu"):
        read(path)


def test_lists_side_by_side_are_stacked(saved):
    path = saved("Wood,,,Field,\nspecies,count,,species,count\noak,3,,ash,2\nash,1,,,\nelm,1,,,\n")
    assert read_counts(path) == {"Wood": {"oak": 3, "ash": 1, "elm": 1}, "Field": {"ash": 2}}


def test_names_over_many_columns_are_a_draw_each(saved):
    points = np.random.default_rng(0).choice(["sand", "turf", "coral", "rock"], (12, 5))
    table = pd.DataFrame(points, columns=[f"p{n}" for n in range(5)])
    path = saved(table.assign(site=["A", "B"] * 6).to_csv(index=False))
    with pytest.raises(InputError, match='columns="p0:p4", shape="records"'):
        read(path)
    found = read(path, shape="records", columns="p0:p4", unordered=True)
    assert found["A"] == Spectrum.from_counts(np.unique(points[::2], return_counts=True)[1])


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name)
    return path


def test_sheets_that_count_the_same_plots_are_asked_about(tmp_path):
    spiders = community(1).rename(columns=lambda name: name.replace("Carabus", "Pardosa"))
    path = workbook(tmp_path / "a.xlsx", beetles=community(), spiders=spiders)
    with pytest.raises(InputError, match="same samples on the sheets beetles and spiders"):
        read(path)
    assert len(read(path, sheet="*")) == 24


def test_a_sheet_that_describes_the_species_is_passed_over(tmp_path):
    traits = pd.DataFrame({"wings": np.arange(24) * 7 % 5 + 1}, pd.Index(SPECIES, name="species"))
    path = workbook(tmp_path / "a.xlsx", counts=community(), traits=traits)
    assert draws(read(path)) == community().sum().sum()


def test_a_wide_table_with_the_line_ends_of_old_macs_is_read_whole(saved, as_if_large):
    as_if_large()
    assert draws(read(saved(community().to_csv(lineterminator="\r")))) == community().sum().sum()


def test_a_block_of_amounts_is_not_lost_beside_a_column_of_hosts(saved):
    table = community() * 0.37
    table.columns = [f"m{n}" for n in range(24)]
    path = saved(table.assign(species=["oak"] * 7 + ["ash"] * 5).to_csv(index=False))
    with pytest.raises(InputError, match="may or may not be counts: m"):
        read(path)


def test_rows_that_sum_up_communities_are_asked_about(saved):
    rows = [f"{'AB'[n % 2]},{SPECIES[n % 3]},{n * 5 % 40},{n % 7}" for n in range(24)]
    with pytest.raises(InputError, match="may sum up communities"):
        read(saved("\n".join(["site,species,abundance,richness", *rows])))


def test_rows_may_lack_a_last_column_of_remarks(saved):
    rows = melted(community())
    lines = rows.to_csv(index=False, header=False).splitlines()
    lines[3] += ",torn net"
    path = saved("\n".join(["plot,species,count,Bemerkung", *lines, ""]))
    assert draws(read(path)) == rows["count"].sum()


def test_hosts_beside_their_otus_are_not_taken_for_the_kinds(saved):
    table = community().T.rename(columns=lambda name: f"Zotu{name[1:]}").rename_axis(columns=None)
    path = saved(table.to_csv())
    with pytest.raises(InputError, match='shape="samples-by-kinds"'):
        read(path)
    assert read(path, shape="samples-by-kinds").names == tuple(SPECIES)


def occurrences(counts):
    rows = [f"o{n},{SPECIES[n]},{count}\n" for n, count in enumerate(counts)]
    return "occurrenceID,scientificName,individualCount\n" + "".join(rows)


@pytest.mark.parametrize(("counts", "individuals"), [([5, 1, 1], 7), ([5, "", 2], 8)])
def test_darwin_core_asks_whether_individuals_or_records_are_drawn(counts, individuals, saved):
    path = saved(occurrences(counts))
    with pytest.raises(InputError, match=r'(?s)count="individualCount".*shape="records"'):
        read(path)
    assert draws(read(path, count="individualCount")) == individuals
    assert draws(read(path, shape="records")) == 3


def test_darwin_core_records_of_one_individual_each_leave_no_doubt(saved):
    assert draws(read(saved(occurrences([1, "", 1])))) == 3


def quadrats(larger, labels):
    places = [(park, label) for park in ("DM", "BL", "LV") for label in labels]
    rows = [
        f"{park},{label},{kind}\n"
        for n, (park, label) in enumerate(places)
        for kind in SPECIES[: n + 2]
    ]
    return f"{larger},quadrat,species\n" + "".join(rows)


@pytest.mark.parametrize("labels", ["123", "ABC", ["Q1", "Q2", "Q3"]])
@pytest.mark.parametrize("options", [{}, {"presence": True}, {"presence": True, "pool": True}])
def test_quadrats_labelled_afresh_in_each_park_are_not_merged_in_silence(labels, options, saved):
    path = saved(quadrats("Au", labels))
    with pytest.raises(InputError, match=r'sample=\["Au", "quadrat"\]'):
        read(path, **options)
    assert read(path, sample=["Au", "quadrat"], presence=True)["data"].units == 9


def test_a_quadrat_that_is_visited_again_is_one_sample(saved):
    assert read(saved(quadrats("field_season", "123")), presence=True)["data"].units == 3


@pytest.mark.parametrize("name", ["n", "count"])
def test_a_number_that_each_sample_repeats_is_not_the_count(name, saved):
    rows = melted(community()).rename(columns={"count": "obs"})
    rows[name] = rows.groupby("plot")["obs"].transform("sum")
    rows.iloc[0, -1] += 1
    assert draws(read(saved(rows.to_csv(index=False)))) == rows["obs"].sum()
    unnamed = rows.rename(columns={"species": "haplotype"}).replace("Carabus ", "", regex=True)
    unnamed["clade"] = unnamed["haplotype"].str[0] < "m"
    found = read(saved(unnamed.replace({True: "C", False: "D"}).to_csv(index=False)))
    assert "(kind: haplotype, count: obs, sample: plot)" in found.notes[0]


@pytest.mark.parametrize("end", ["", "\n", "\r\n\r\n"])
@pytest.mark.parametrize("large", [False, True])
def test_a_footer_is_left_out_if_it_counts_the_rows_or_is_ignored(end, large, saved, as_if_large):
    rows = melted(community())
    table = rows.to_csv(index=False)
    if large:
        as_if_large()
    found = read(saved(f"{table}({len(rows)} rows){end}"))
    assert draws(found) == rows["count"].sum()
    assert "left out the last line" in found.notes[0]
    for footer in (f"({len(rows) + 1} rows)", "Exported by the museum"):
        path = saved(table + footer + end)
        with pytest.raises(InputError, match=r"(?s)cut short.*ignore="):
            read(path)
        assert read(path, ignore=footer) == found


def test_metadata_without_names_is_not_matched_by_order_but_says_what_to_add(saved):
    settings = saved("group,depth\n" + "wet,1\ndry,2\n" * 6, "settings.csv")
    with pytest.raises(InputError, match="same order, add a column with the samples' names"):
        read(saved(community().to_csv()), metadata=settings, group="group")


def test_many_rows_of_cover_among_counts_are_samples_of_presence(saved):
    table = community(sites=60).astype(float)
    table.iloc[-12:] *= 0.37
    found = read(saved(table.to_csv()), presence=True)["data"]
    assert (found.units, found.draws) == (60, (table > 0).sum().sum())


@pytest.mark.parametrize(
    ("mean", "kinds", "cap"), [(2, 50, 99), (3, 50, 99), (8, 50, 99), (3, 900, 5)]
)
def test_even_counts_and_very_long_lists_are_no_scale(mean, kinds, cap, saved):
    counts = np.random.default_rng(0).poisson(mean, (20, kinds)).clip(max=cap)
    table = pd.DataFrame(counts).add_prefix("sp").add_prefix("site", axis=0)
    assert draws(read(saved(table.to_csv()))) == counts.sum()
