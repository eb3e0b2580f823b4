"""Tables as field workers keep them: with hosts, subsamples, ranks and headers of several rows."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from unseen import InputError, read, read_counts, read_survey
from unseen.cli.main import main
from unseen.reading.assembly import survey_in
from unseen.reading.options import Options

SPECIES = [f"Carabus {letter}atus" for letter in "abcdefghijklmnopqrstuvwx"]
HOSTS = [f"Quercus {letter}ensis" for letter in "abcdefghij"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    means = rng.lognormal(0, 1.6, len(SPECIES)) * rng.gamma(1, 1, (12, len(SPECIES)))
    counts = rng.poisson(means)
    counts[0] += 1
    return pd.DataFrame(counts, pd.Index([f"P{n}" for n in range(12)], name="plot"), SPECIES)


@pytest.fixture
def rows(table):
    rows = table.rename_axis(columns="species").stack().rename("count").reset_index()
    return rows[rows["count"] > 0].reset_index(drop=True)


def totals(source, **options):
    found = read_counts(source, **options)
    kinds = {kind for sample in found.values() for kind in sample}
    return len(found), len(kinds), sum(sum(sample.values()) for sample in found.values())


def truth(table):
    return (*table.shape, table.sum().sum())


def with_hosts(rows):
    return rows.assign(baum=np.random.default_rng(1).choice(HOSTS, len(rows)))


def test_two_sets_of_species_are_asked_about(rows, table):
    both = with_hosts(rows).rename(columns={"species": "gast"})
    with pytest.raises(InputError, match=r"two sets of species(.|\n)*kind=\"baum\""):
        read(both)
    assert totals(both, kind="gast", sample="plot") == truth(table)


def test_a_host_that_is_always_named_does_not_displace_the_species(rows):
    both = with_hosts(rows)
    both.loc[::4, "species"] = None
    survey = read_survey(both)
    assert {*survey.kinds} <= {*SPECIES}
    assert 'kind="baum" would count its other set' in survey.notes[0]


def test_a_column_of_interactions_is_no_set_of_species(rows):
    both = with_hosts(rows)
    both.insert(0, "paar", both["species"] + "-" + both["baum"])
    assert 'kind="baum" would count its other set' in read(both).notes[0]


@pytest.mark.parametrize("name", ["Total Count", "abundance", "density"])
def test_what_was_counted_is_preferred_to_what_was_scaled_up(name, rows, table):
    factor = rows["plot"].map({plot: 1000 / (n + 3) for n, plot in enumerate(table.index)})
    scaled = rows.assign(**{name: (rows["count"] * factor).round()})
    assert totals(scaled.rename(columns={"count": "zellen"})) == truth(table)


def test_a_part_of_the_count_is_not_taken_for_a_subsample(rows, table):
    assert totals(rows.assign(males=(rows["count"] + 1) // 2)) == truth(table)


def test_numbered_columns_of_hits_are_asked_about():
    codes = [f"CAR{letter}AT" for letter in "ABCDEFGH"]
    hits = np.random.default_rng(0).choice(codes, (90, 2), p=[0.3] + [0.1] * 7)
    points = pd.DataFrame({"transect": np.repeat([*"ABC"], 30), "hit1": hits[:, 0]})
    points["hit2"] = np.where(np.arange(90) % 3, "", hits[:, 1])
    with pytest.raises(InputError, match="same names in the columns hit1, hit2"):
        read(points)
    assert totals(points, shape="records", columns="hit1:hit2") == (3, 8, 120)


def test_a_species_with_a_row_for_each_month_is_added_up(table):
    down = pd.concat([table.T.rename_axis("species")] * 8)
    down[:] = np.random.default_rng(0).poisson(down)
    months = down.reset_index().assign(month=np.repeat(range(1, 9), 24))
    assert totals(months) == (12, 24, down.sum().sum())


def test_numbered_places_need_not_come_in_runs(rows, table):
    tanks = rows.assign(plot=rows["plot"].str[1:].astype(int) + 1).rename(columns={"plot": "tank"})
    assert totals(tanks.sort_values("species", ignore_index=True)) == truth(table)


def test_na_for_every_zero_leaves_a_steady_kind_in_the_block(table, saved):
    table = pd.concat([table] * 3, ignore_index=True).rename_axis("plot")
    table.columns = [f"C{letter}T" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"]
    table["CLT"] = [4, 0, 0, 5, 0, 4] * 6
    assert totals(saved(table.where(table > 0).to_csv(na_rep="NA"))) == truth(table)


def test_a_genus_may_be_cut_to_its_initial(table):
    table.columns = ["C_auratus_agg", "C_violaceus", *(n.replace(" ", "_") for n in SPECIES[2:])]
    table["C_auratus_agg"] = [1, 0, 3, 9, 2, 0, 1, 14, 2, 1, 0, 5]
    assert totals(table) == truth(table)


def test_darwin_core_whose_head_shows_one_species():
    names = ["Apis mellifera"] * 1100 + ["Bombus robustus", "Nomada sp.", "Nomada"]
    records = pd.DataFrame({"occurrenceID": range(1103), "scientificName": names})
    records["genus"] = [name.split()[0] for name in names]
    records["specificEpithet"] = ["mellifera"] * 1100 + ["robustus", "sp.", "sp."]
    assert totals(records) == (1, 2, 1101)
    assert totals(records, any_rank=True) == (1, 3, 1103)
    records.loc[1102, ["genus", "specificEpithet"]] = "Indet"
    survey = read_survey(records.drop(columns="scientificName"))
    assert len(survey.kinds) == 3
    assert survey.plan.terms.kind.many == "species"


@pytest.mark.parametrize("wide", [False, True])
def test_kinds_at_their_lowest_rank(wide, table, rows):
    ranks = pd.DataFrame(
        {
            "Family": [f"Fam{'abcd'[n // 6]}idae" for n in range(24)],
            "Genus": [f"Gen{'abcdefghijkl'[n // 2]}us" * (n % 6 > 0) for n in range(24)],
            "Species": [name.split()[1] * (n % 3 > 0) for n, name in enumerate(SPECIES)],
        },
        SPECIES,
    )
    source = ranks.join(table.T) if wide else rows.join(ranks, on="species").drop(columns="species")
    source = source.reset_index(drop=True)
    assert "any_rank=True would count" in read(source).notes[0]
    assert totals(source, any_rank=True) == truth(table)


def test_any_rank_needs_ranks(rows):
    with pytest.raises(InputError, match="no higher ranks"):
        read(rows, any_rank=True)


def levelled(table, rows):
    places = pd.MultiIndex.from_product([["wood", "field", "bog"], [1, 2, 3, 4]])
    places.names = ["site", "plot"]
    families = pd.MultiIndex.from_arrays([["Aidae"] * 10 + ["Bidae"] * 14, SPECIES])
    families.names = ["family", "species"]
    return [
        table.T.rename_axis("species").set_axis(places, axis=1),
        table.set_axis(families, axis=1),
        table.set_axis(families, axis=1).set_axis(places),
        rows.pivot_table(["count"], "plot", "species", "sum", fill_value=0),
        rows.pivot_table(["count"], "species", "plot", "sum", fill_value=0),
        rows.groupby(["plot", "species"]).agg({"count": ["sum"]}),
    ]


@pytest.mark.parametrize("layout", range(6))
def test_headers_of_several_levels(layout, table, rows, saved):
    assert totals(saved(levelled(table, rows)[layout].to_csv())) == truth(table)


def test_an_empty_second_sample_is_no_part_of_the_header(saved):
    path = saved("site,newt,frog,toad\npond,4,1,2\nplot,,,\nbog,1,0,7\nfen,0,2,1\n")
    assert read(path).names == ("pond", "plot", "bog", "fen")


def test_a_sum_in_a_cell_is_its_count(saved):
    assert read_counts(saved("species,count\nnewt,1+1\nfrog,3 + 0\ntoad,1\n"))["data"] == {
        "newt": 2,
        "frog": 3,
        "toad": 1,
    }


@pytest.mark.parametrize(("cell", "advice"), [("-1", 'ignore="-1"'), (">50", "presence=True")])
def test_a_code_among_counts_gets_advice(cell, advice, table):
    table = table.astype(str)
    table.iloc[3, 5] = cell
    with pytest.raises(InputError, match=advice):
        read(table)


def test_a_row_that_is_part_of_another_is_asked_about(table):
    down, name = table.T.rename_axis("species"), table.sum().idxmax()
    down.loc[f"{name} juveniles"] = down.loc[name] // 2
    with pytest.raises(InputError, match=f"may be a part of {name}"):
        read(down)
    down.loc[f"{name} juveniles"] = down.loc[name].to_numpy()[::-1]
    assert totals(down)[1] == 25


@pytest.mark.parametrize("of_species", [False, True])
def test_traits_and_land_cover_are_not_presumed_to_be_surveys(of_species, table):
    shares = table.T.iloc[:, :6] / 7
    shares.columns = ["forest", "urban", "water", "cropland", "wetland", "shrub"]
    shares = shares.rename_axis("species") if of_species else shares.reset_index(drop=True)
    shares = shares if of_species else shares.rename(index="P{}".format).rename_axis("site")
    with pytest.raises(InputError, match="traits or land cover"):
        survey_in(shares, Options.of({}, wants="spectra", or_presence=True))


def test_a_large_table_follows_the_same_rules(saved, as_if_large):
    path = saved("genus,species,count\nParus,major,1+2\nParus,,4\nSitta,europaea,-9\n")
    as_if_large()
    assert totals(path, ignore="-9") == (1, 1, 3)
    assert totals(path, ignore="-9", any_rank=True) == (1, 2, 7)


def test_a_date_at_the_top_of_its_rows_does_not_name_the_samples(table, tmp_path):
    days = [f"2024-05-0{n // 4 + 1}" * (n % 4 == 0) for n in range(12)]
    wide = table.reset_index(drop=True)
    wide.insert(0, "Gridpoint", ["A0", "A1", "B0", "B1"] * 3)
    wide.insert(0, "Date", days)
    wide.to_csv(tmp_path / "birds.csv", index=False)
    assert totals(tmp_path / "birds.csv") == truth(table)


def test_quadrats_start_afresh_in_each_treatment_of_a_site(table, rows):
    number = rows.pop("plot").str[1:].astype(int)
    rows.insert(0, "quadrat", number % 3 + 1)
    rows.insert(0, "grazing", np.where(number // 3 % 2, "fenced", "open"))
    rows.insert(0, "site", np.where(number // 6, "Moor", "Heath"))
    assert totals(rows) == truth(table)


def test_the_size_of_a_variant_is_its_count(table, rows):
    rows["count"] += 3
    expected = (*table.shape, rows["count"].sum())
    assert totals(rows.rename(columns={"count": "ESVsize"})) == expected


def test_a_sheet_of_pooled_counts_with_a_slip_is_a_copy(table, tmp_path):
    pooled = table.groupby(pd.Index(["Moor", "Heath", "Fen"] * 4, name="site")).sum()
    pooled.iloc[0, 0] += 1
    with pd.ExcelWriter(tmp_path / "bees.xlsx") as book:
        table.to_excel(book, sheet_name="visits")
        pooled.to_excel(book, sheet_name="by site")
    assert totals(tmp_path / "bees.xlsx") == truth(table)


def test_a_column_of_counts_in_fives_is_not_presumed_to_be_cover(rows, tmp_path):
    rows["count"] = np.resize([1, 10, 2, 15, 1, 20, 3, 5, 40], len(rows))
    assert totals(rows)[2] == rows["count"].sum()
    rows.rename(columns={"count": "abundance"}).to_csv(tmp_path / "ants.csv", index=False)
    result = CliRunner().invoke(main, ["spectrum", str(tmp_path / "ants.csv")])
    assert result.exit_code == 2
    assert "--as-counts" in result.stderr
