"""Tables that leave a careful reader no real doubt need no option, and their look-alikes do."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from unseen import InputError, read, read_counts
from unseen.cli.main import main

from .test_doubts import SPECIES, community, draws, melted, workbook


def run(command, path, *flags):
    return CliRunner().invoke(main, [command, str(path), *flags])


def rows_of(table, saved):
    return saved(table.to_csv(index=False))


def records(seed=0):
    rows = melted(community(seed))
    return rows.loc[rows.index.repeat(rows.pop("count"))].reset_index(drop=True)


def cover():
    table = community()
    return table * np.random.default_rng(0).uniform(0.1, 2, table.shape).round(2)


AMOUNTS = {
    "wide": cover().to_csv(),
    "fives": (5 * community().clip(upper=20)).to_csv(),
    "named": melted(community()).rename(columns={"count": "cover"}).to_csv(index=False),
    "unnamed": melted(cover()).rename(columns={"count": "den"}).to_csv(index=False),
}


@pytest.mark.parametrize("name", AMOUNTS)
def test_amounts_are_read_as_presence_only_where_that_answers_the_question(name, saved):
    path = saved(AMOUNTS[name])
    for command in ("summary", "forecast", "richness", "spectrum"):
        found = run(command, path)
        assert found.stdout == run(command, path, "--presence").stdout != ""
        assert "took its amounts for presences" in found.stderr.splitlines()[0]
    for command, *flags in (["diversity"], ["coverage"], ["forecast", "--size", "500"]):
        assert run(command, path, *flags).exit_code == 2
    with pytest.raises(InputError, match="Amounts give presence"):
        read(path)


def test_measurements_without_gaps_are_not_read_as_presence(saved):
    assert run("summary", saved((cover() + 0.5).to_csv())).exit_code == 2


def test_the_humidity_of_a_visit_is_no_amount(saved):
    rows = records().assign(**{"HR %": lambda rows: 40.5 + rows["plot"].str[1:].astype(int)})
    assert draws(read(rows_of(rows, saved))) == len(rows)


@pytest.mark.parametrize("long", [False, True])
def test_a_few_half_counts_can_be_rounded_up_but_many_fractions_cannot(long, saved):
    def written(table):
        return saved(melted(table).to_csv(index=False) if long else table.to_csv())

    table = community().astype(float)
    table.iloc[0, :2] = [0.5, 3.5]
    assert "--as-counts" in run("summary", written(table)).stderr
    found = read(written(table), as_counts=True)
    assert draws(found) == np.ceil(table).sum().sum()
    assert "rounded its few fractions up" in found.notes[0]
    with pytest.raises(InputError, match="not a whole number"):
        read(written(cover()), as_counts=True)


@pytest.mark.parametrize(
    ("uses", "sign"),
    [
        ({1: 7, 2: 67, 3: 30, 4: 47, 5: 24, 6: 13, 7: 5, 8: 3, 9: 1}, "stop short at 9"),
        ({1: 140, 2: 40, 3: 20, 4: 17, 5: 15, 6: 1}, "stop short at 6"),
        ({1: 90, 2: 20, 3: 25, 5: 50, 6: 12, 10: 40, 11: 9, 20: 9, 130: 2}, "heap at 5 and 10"),
    ],
)
def test_scales_with_rare_top_classes_and_summed_cover_are_asked_about(uses, sign, saved):
    cells = np.zeros(40 * len(SPECIES), dtype=int)
    cells[: sum(uses.values())] = np.repeat([*uses], [*uses.values()])
    cells = np.random.default_rng(0).permutation(cells).reshape(40, -1)
    path = saved(pd.DataFrame(cells, community(sites=40).index, SPECIES).to_csv())
    assert sign in run("summary", path).stderr
    assert run("summary", path).exit_code == 2


def test_a_column_of_kinds_is_known_by_how_its_labels_recur(saved):
    rows = melted(community()).rename(columns={"species": "Abbrev"})
    rows["Abbrev"] = rows["Abbrev"].str[8:12].str.upper()
    rows["stage"] = np.where(np.arange(len(rows)) % 3, "adult", "larva")
    rows["Vaaka"] = np.where(np.arange(len(rows)) % 5, "left", "right")
    assert "(kind: Abbrev, count: count, sample: plot)" in read(rows_of(rows, saved)).notes[0]
    rows["Isanta"] = [f"host{n * 7 % 23}" for n in range(len(rows))]
    with pytest.raises(InputError, match="Add one of these"):
        read(rows_of(rows, saved))


def test_a_column_of_counts_is_known_by_its_tail(saved):
    rows = pd.concat([melted(community(seed)) for seed in range(3)])
    rows = rows.rename(columns={"count": "Maara"})
    assert draws(read(rows_of(rows, saved))) == rows["Maara"].sum()


@pytest.mark.parametrize("scores", [[0, 0, 0, 1, 2], [1, 1, 2, 2, 3, 4]])
def test_a_score_of_each_individual_is_no_count(scores, saved):
    rows = records()
    rows["Rasva"] = np.random.default_rng(0).choice(scores, len(rows))
    assert draws(read(rows_of(rows, saved))) == len(rows)


def test_an_absent_predator_does_not_make_its_prey_absent(saved):
    rows = melted(community())
    rows["predator"] = np.where(rows["plot"] < "P4", "absent", "present")
    assert draws(read(rows_of(rows, saved))) == rows["count"].sum()


def test_a_column_with_a_label_for_nearly_every_row_is_no_sample(saved):
    rows = melted(community()).rename(columns={"plot": "Bach"})
    rows["Bereich"] = [f"{max(n, 1)} to {max(n, 1) + 9}" for n in range(len(rows))]
    assert len(read(rows_of(rows, saved))) == 12


def test_morphospecies_are_told_apart_by_every_rank_that_they_need(saved):
    rows = [
        f"{family}idae,{genus},sp{dot}{n},2"
        for family in ("Carab", "Formic", "Lycos")
        for genus, dot in (("NA", "."), ("NA", ". "), (f"{family}us", "."))
        for n in range(3)
    ]
    [counts] = read_counts(saved("\n".join(["family,genus,species,count", *rows]))).values()
    assert sorted(counts.values()) == [2] * 9 + [4] * 9


def test_a_header_may_leave_some_columns_unnamed(saved):
    rows = melted(community()).assign(a="Shaw", b="Lin", c="sp.", notes="seen", year=2022)
    names = ["plot", "species", "count", "", "", "stage", "notes", "year"]
    assert draws(read(saved(rows.to_csv(index=False, header=names)))) == rows["count"].sum()


@pytest.mark.parametrize("label", ["Anser Anser", "大山雀", "Bird X", "VACCvit.id"])
@pytest.mark.parametrize("down", [False, True])
def test_one_rare_kind_may_be_named_in_another_style(label, down, saved):
    table = community()
    place = len(SPECIES) - 1
    if label.endswith(".id"):
        place, table[SPECIES[9]], table[SPECIES[10]] = 10, [1, 2] + [0] * 10, [0] * 11 + [4]
    table.insert(place + (place > 10), label, [0, 3, 0, 0, 1] + [0] * 7)
    table = table.T.rename_axis("species") if down else table
    assert draws(read(saved(table.to_csv()))) == table.sum().sum()


@pytest.mark.parametrize("cells", [[0, 1, 2, 3] * 3, [31, 0, 4, 12, 2, 7, 90, 1, 3, 15, 8, 22]])
def test_a_design_or_a_full_column_in_lower_case_is_no_kind(cells, saved):
    table = community()
    table.insert(0, "hoito", cells)
    assert draws(read(saved(table.to_csv()))) == community().sum().sum()


def test_densities_beside_the_counts_of_the_same_kinds_are_left_out(saved):
    table = community().join((community() / 0.7).add_suffix("_dichte"))
    found = read_counts(saved(table.to_csv()), pool=True)["data"]
    assert found == community().sum().loc[lambda sums: sums > 0].to_dict()


def test_a_column_for_each_sex_is_no_kind_of_its_own(saved):
    path = saved(community().add_suffix("_M").join(community(1).add_suffix("_F")).to_csv())
    with pytest.raises(InputError, match="several columns for each kind"):
        read(path)
    found = read_counts(path, repeated="add", pool=True)["data"]
    assert found == (community() + community(1)).sum().loc[lambda sums: sums > 0].to_dict()
    assert len(read_counts(path, repeated="apart", pool=True)["data"]) > len(SPECIES)


BESIDE = {
    "a copy under codes": {"codes": community().rename(columns=lambda name: name[8:12])},
    "its parts": {"north": community()[:10], "south": community()[10:]},
    "its biomass": {"biomass": cover()},
    "the cover of plants": {"plants": cover().rename(columns=lambda n: f"Carex{n[7:]}")},
}


@pytest.mark.parametrize("name", BESIDE)
def test_the_one_sheet_of_counts_is_read(name, tmp_path):
    found = read(workbook(tmp_path / "a.xlsx", counts=community(), **BESIDE[name]))
    assert (len(found), draws(found)) == (12, community().sum().sum())
    assert all(sheet in found.notes[0] for sheet in BESIDE[name])


def test_a_further_sheet_of_amounts_casts_doubt_on_the_first(tmp_path):
    path = workbook(tmp_path / "a.xlsx", first=community(), second=community(1) * 0.7)
    with pytest.raises(InputError, match="no raw counts"):
        read(path)


def test_whole_densities_from_different_volumes_are_asked_about(saved):
    table = community().mul(np.linspace(6, 40, 12), axis=0).astype(int)
    with pytest.raises(InputError, match="as densities do"):
        read(saved(table.to_csv()))


def test_reads_that_were_filtered_below_ten_are_counts(saved):
    table = 7 * community() + np.random.default_rng(0).integers(0, 7, (12, len(SPECIES)))
    table = table.where(table >= 10, 0)
    assert draws(read(saved(table.to_csv()))) == table.sum().sum()


def test_an_id_parts_the_samples_of_one_site(saved):
    rows = melted(community()).rename(columns={"plot": "ID"})
    rows.insert(1, "site", np.where(rows["ID"] < "P4", "north", "south"))
    assert len(read(rows_of(rows, saved))) == 12


def test_darwin_core_records_of_families_are_counted(saved):
    rows = [f"{n},Syll{'aeiou'[n * n % 5]}idae,family" for n in range(60)]
    found = read(saved("\n".join(["occurrenceID,scientificName,taxonRank", *rows])))
    assert (found["data"].kinds, draws(found)) == (3, 60)
    assert "names of any rank" in found.notes[0]


def test_a_corner_may_name_what_stands_beside_it(saved):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(0, 2, (40, 1)) * rng.gamma(2, 0.5, (40, 12)))
    table = pd.DataFrame(counts, [f"Taxon| {'ab' * (n % 7)}{n}x" for n in range(40)])
    table.columns = [f"{'Long' * (n % 3)}{'ABCDEFGHIJKL'[n]} river" for n in range(12)]
    with pytest.raises(InputError, match="do not fit the heading"):
        read(saved(table.rename_axis("Site").to_csv()))


def test_a_header_of_several_rows_may_have_a_wide_blank_corner(saved):
    table = community().T.rename_axis("species").reset_index()
    table.insert(0, "family", ["Carabidae"] + [""] * (len(SPECIES) - 1))
    top = ",,Wood,,,,,,Field,,,,,\n,," + ",".join("123456" * 2)
    found = read(saved(top + "\n" + table.to_csv(index=False, header=False)))
    assert (found.names[6], draws(found)) == ("Field 1", community().sum().sum())


def test_sums_of_guilds_in_a_style_of_their_own_are_asked_about(saved):
    table = community(sites=30)
    for n, guild in enumerate(["Native_Forb", "Native_Herb", "Alien_Forb"]):
        table[guild] = ([0] * 8 + [3 + n, 1]) * 3
    with pytest.raises(InputError, match="Native_Forb"):
        read(saved(table.to_csv()))


@pytest.mark.parametrize(("corner", "kind"), [("", "org{}"), ("SampleID", "Bacteria;Bacilli;g{}")])
def test_lineages_or_named_samples_settle_the_way_a_table_runs(corner, kind, saved):
    counts = np.random.default_rng(0).geometric(0.01, (30, 8))
    table = pd.DataFrame(counts, pd.Index(map(kind.format, range(30)), name=corner))
    assert len(read(saved(table.add_prefix("sample").to_csv()))) == 8


def test_what_stands_beyond_a_stale_total_is_asked_about(saved):
    table = community(sites=30)
    table["Total"] = table.sum(axis=1) + 1
    table["Flightless"] = ([0] * 8 + [3, 1]) * 3
    with pytest.raises(InputError, match=r"Flightless \(stands beyond the total"):
        read(saved(table.to_csv()))


def test_numbers_with_a_ceiling_of_100_are_asked_about(saved):
    table = (community() * 7 + (community() > 0) * np.arange(len(SPECIES))).clip(upper=100)
    with pytest.raises(InputError, match="never pass it"):
        read(saved(table.to_csv()))


def test_samples_may_be_called_id_1_and_so_on(saved):
    table = community().reset_index(drop=True).add_prefix("id_", axis=0).T
    assert draws(read(saved(table.to_csv()))) == table.sum().sum()
