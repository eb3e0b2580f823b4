"""Columns and rows that only stand near the counts are taken for what they are."""

import numpy as np
import pandas as pd
import pytest

from unseen import InputError, read

from .test_counted_twice import SEEN
from .test_doubts import community, melted, workbook
from .test_field_tables import totals
from .test_offers import offered


def test_visits_are_named_by_their_dates_and_not_by_the_weather(saved):
    rows = melted(community())
    day = rows.pop("plot").str[1:].astype(int)
    rows.insert(0, "Water (°C)", 10 + day // 2 * 2 + (day == 5))
    rows.insert(0, "when", [f"2024-05-{n + 1:02}" for n in day])
    assert totals(saved(rows.to_csv(index=False))) == SEEN


def test_a_recording_is_the_sample_and_not_each_of_its_files(saved):
    rows = melted(community()).rename(columns={"plot": "video"})
    rows["file"] = rows["video"] + "_" + (np.arange(len(rows)) // 5).astype(str)
    assert totals(saved(rows.to_csv(index=False))) == SEEN


def test_records_in_any_order_are_split_by_a_first_identifier(saved):
    rows = melted(community()).rename(columns={"plot": "stream_id"})
    records = rows.loc[rows.index.repeat(rows.pop("count"))].sample(frac=1, random_state=0)
    assert totals(saved(records.to_csv(index=False))) == SEEN


def test_coordinates_beside_amounts_are_left_out(saved):
    table = community() * 0.5
    table.insert(0, "Ycoord", np.linspace(22.8, 22.9, 12)[[3, 1, 4, 0, 5, 9, 2, 6, 8, 7, 11, 10]])
    assert read(saved(table.to_csv()), presence=True)["data"].kinds == SEEN[1]


def test_the_account_lists_names_unlike_those_of_species(saved):
    table = community().rename(columns={"Carabus aatus": "Litter", "Carabus batus": "Amara"})
    note = read(saved(melted(table).to_csv(index=False))).notes[0]
    assert note.endswith("counted names unlike those of its species: Litter.")


def test_a_row_of_numbers_above_the_header_is_no_header(saved):
    table = community().T.set_axis(range(101, 113), axis=1).rename_axis("species")
    assert totals(saved("years" + ",2" * 12 + "\n" + table.to_csv())) == SEEN


def test_incidence_without_a_line_of_counts_is_an_error(saved):
    with pytest.raises(InputError):
        read(saved("species,Total,Sum\nTotal,3,3\n"), shape="incidence")


def test_sheets_that_list_taxa_or_people_need_no_choice(tmp_path):
    names = [f"Amara {a}{b}ata" for a in "bcdfg" for b in "aeiou"]
    taxa = pd.DataFrame({"species": names, "author": "L.", "source": ["a", "b"] * 12 + ["c"]})
    years = np.random.default_rng(0).random((8, 6)) < 0.3
    people = pd.DataFrame(years * 1, [f"helper {n}" for n in "abcdefgh"], range(2001, 2007))
    catch = melted(community()).set_index("plot")
    path = workbook(tmp_path / "a.xlsx", catch=catch, taxa=taxa.set_index("author"), who=people)
    assert totals(path) == SEEN


def test_the_guests_are_the_kinds_though_only_their_hosts_are_in_latin(saved):
    rows = melted(community().rename(columns=lambda name: f"Amphora{ord(name[8])}"))
    hosts = np.where(rows["plot"] < "P4", "Ecklonia maxima", "Laminaria pallida")
    rows.insert(1, "Host_spp", hosts)
    rows = rows.rename(columns={"species": "Diatom_species"})
    assert totals(saved(rows.to_csv(index=False))) == SEEN


def test_the_catch_rate_and_the_number_of_traps_name_no_sample(saved):
    rows = melted(community())
    rows["traps"] = np.where(np.arange(len(rows)) % 7, 5, 4)
    rows.insert(3, "rate", rows["count"] * 20 // rows["traps"])
    assert totals(saved(rows.to_csv(index=False))) == SEEN


def test_a_header_that_was_pasted_in_counts_nothing(saved):
    rows = melted(community()).astype(str).reset_index(drop=True)
    rows.loc[40.5] = "P3", "species", "count "
    assert totals(saved(rows.sort_index().to_csv(index=False))) == SEEN


def test_a_count_is_preferred_to_the_same_for_each_metre(saved):
    rows = melted(community()).rename(columns={"count": "fish_abundance"})
    rows["fish_abundance_m"] = rows["fish_abundance"] / 800
    assert totals(saved(rows.to_csv(index=False))) == SEEN


def test_a_tree_that_stays_while_the_animals_change_is_asked_about(saved):
    rows = melted(community(sites=40).rename(columns=lambda name: f"{name[8]} bugs"))
    trees = ["Quercus agrifolia", "Salix alba", "Ulmus minor", "Betula pendula", "Pinus nigra"]
    rows["species_scientific"] = [trees[int(plot[1:]) % 5] for plot in rows["plot"]]
    rows = rows.rename(columns={"species": "arthropod_name"})
    assert offered(saved(rows.to_csv(index=False)))[0] == (
        rows["arthropod_name"].nunique(),
        rows["count"].sum(),
    )


def test_averages_beside_species_are_amounts(saved):
    rows = melted(community()).rename(columns={"count": "Average"})
    with pytest.raises(InputError, match="Average, which is no count"):
        read(saved(rows.to_csv(index=False)))


def test_rows_of_types_and_descriptions_above_the_header_are_no_records(saved):
    rows = melted(community()).assign(place="wood")
    records = rows.loc[rows.index.repeat(rows.pop("count"))]
    above = "Location,Taxa,Location\nwhere it was caught,what it was,its habitat\n"
    assert totals(saved(above + records.to_csv(index=False))) == SEEN
