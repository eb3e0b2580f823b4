"""Seeded inputs that several topics share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb
import numpy as np

from unseen import Spectrum, Stream, read, read_survey
from unseen.simulation.populations import Population, lognormal
from unseen.simulation.sources import bursty


def write_histogram(path: Path, frequencies: Mapping[int, int], header: str = "k\tf\n") -> Path:
    path.write_text(header + "".join(f"{k}\t{f}\n" for k, f in sorted(frequencies.items())))
    return path


def write_survey(path: Path, counts: np.ndarray, prefix: str = "site") -> Path:
    """Write a table of kinds by sites, from counts with a row for each site."""
    lines = [",".join(["species", *(f"{prefix}{i}" for i in range(len(counts)))])]
    lines += [",".join([f"sp{i}", *map(str, row)]) for i, row in enumerate(counts.T.tolist())]
    path.write_text("\n".join(lines) + "\n")
    return path


def survey(path: Path, kinds: int, sizes: Sequence[int], sigma: float = 1.5) -> np.ndarray:
    """Write samples of one lognormal population, and return a row of counts for each."""
    counts = np.random.default_rng(0).multinomial(sizes, lognormal(kinds, sigma).probabilities)
    write_survey(path, counts)
    return counts


def write_tree(path: Path, tips: int, *, ladder: bool = False) -> Path:
    """Write a dated tree of the kinds that `write_survey` names, joined at random or one by one."""
    rng, age = np.random.default_rng(0), 0.0
    clades: list[tuple[object, float]] = [(f"sp{tip}", 0.0) for tip in rng.permutation(tips)]
    while len(clades) > 1:
        age += 1 if ladder else rng.exponential(100 / len(clades))
        pair = []
        for pick in rng.random(2):
            place = -1 if ladder else int(pick * len(clades))
            clades[place], clades[-1] = clades[-1], clades[place]
            pair.append(clades.pop())
        (a, a_born), (b, b_born) = pair
        clades.append((["(", a, f":{age - a_born:.6f},", b, f":{age - b_born:.6f})"], age))
    pieces, waiting = [], [clades[0][0]]
    while waiting:
        if isinstance(piece := waiting.pop(), list):
            waiting += reversed(piece)
        else:
            pieces.append(piece)
    path.write_text("".join(pieces) + ";\n")
    return path


def write_traits(path: Path, kinds: int) -> Path:
    rng = np.random.default_rng(0)
    columns = range(kinds), *rng.lognormal(0, 0.5, (3, kinds)), rng.choice(list("abcd"), kinds)
    rows = map("sp{},{:.3f},{:.3f},{:.3f},{}\n".format, *columns)
    path.write_text("species,mass,length,wing,diet\n" + "".join(rows))
    return path


def write_distances(path: Path, kinds: int) -> Path:
    place = np.random.default_rng(0).integers(0, 100, kinds)
    return write_survey(path, np.abs(place[:, None] - place), prefix="sp")


def atlas(path: Path, sites: int = 10_000, kinds: int = 100_000, draws: int = 220) -> Path:
    """Write a long table of many sites that each hold few of the kinds: 35 MB."""
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(sites), (draws * rng.lognormal(0, 0.3, sites)).astype(int))
    kind = rng.choice(kinds, len(site), p=lognormal(kinds, 1.2).probabilities)
    site, kind = np.divmod(np.unique(site * kinds + kind), kinds)
    cells = site.tolist(), kind.tolist(), rng.geometric(0.4, len(site)).tolist()
    path.write_text("site,species,count\n" + "".join(map("s{},sp{},{}\n".format, *cells)))
    return path


def write_molecule_info(path: Path, cells: int, molecules: int) -> Path:
    """Write uneven cells as Cell Ranger does: in order of barcode and gene, shuffled and zipped."""
    import h5py

    rng = np.random.default_rng(0)
    sizes, levels = rng.lognormal(0, 0.6, cells), rng.lognormal(0, 2, 30_000)
    sizes = rng.multinomial(molecules, sizes / sizes.sum())
    types = {"barcode_idx": "u8", "feature_idx": "u4", "count": "u4", "umi": "u4"}
    types |= {"gem_group": "u2", "library_idx": "u2", "umi_type": "u4"}
    with h5py.File(path, "w") as file:
        layout = {"chunks": (min(1 << 15, molecules),), "compression": 1, "shuffle": True}
        columns = [file.create_dataset(n, (molecules,), t, **layout) for n, t in types.items()]
        for part in np.array_split(np.arange(cells), 1 + cells // 200):
            start, size = sizes[: part[0]].sum(), sizes[part].sum()
            counts = rng.multinomial(sizes[part], levels / levels.sum())
            genes = np.repeat(np.tile(np.arange(len(levels)), len(part)), counts.ravel())
            values = np.repeat(part, sizes[part]), genes, rng.geometric(0.45, size)
            for column, each in zip(
                columns, (*values, rng.integers(0, 4**12, size), 1, 0, 1), strict=True
            ):
                column[start : start + size] = np.broadcast_to(each, size).astype(column.dtype)
        file["barcodes"] = rng.choice(list(b"ACGT"), (cells, 16)).astype("u1").view("S16")[:, 0]
        file["barcode_info/pass_filter"] = np.outer(np.arange(cells), [1, 0, 0]).astype("u8")
        file["library_info"] = [b'[{"library_type": "Gene Expression", "gem_group": 1}]']
    return path


def sites(counts: np.ndarray) -> dict[str, Spectrum]:
    return {f"site{i}": Spectrum.from_counts(row) for i, row in enumerate(counts)}


class Inputs:
    """Data of every sort at one scale, in memory and as files. No model was tuned on its laws."""

    def __init__(
        self, folder: Path, *, kinds: int, draws: int, sites: int, species: int, items: int
    ) -> None:
        folder.mkdir()
        rng = np.random.default_rng(2718)
        self.kinds, self.draws, self.items = kinds, draws, items
        self.weights = (np.arange(kinds) + 7.0) ** -1.6 * (0.1 + rng.weibull(1.3, kinds))
        self.population = Population(self.weights)
        self.tally = self.population.counts(draws, rng=rng)
        self.sample = Spectrum.from_counts(self.tally)
        self.histogram = write_histogram(folder / "sample.hist", self.sample, header="")
        self.canon, self.new = (
            {f"w{i}": n for i, n in enumerate(counts.tolist()) if n}
            for counts in (self.tally, self.population.counts(items // 10, rng=rng))
        )

        shares = rng.pareto(0.9, species) * rng.gamma(0.6, size=(sites, species))
        sizes = (4 * species * rng.lognormal(0, 0.5, sites)).astype(int)
        counts = rng.multinomial(sizes, shares / shares.sum(axis=1, keepdims=True))
        self.table = write_survey(folder / "survey.csv", counts)
        self.samples, self.sites = read(self.table), read_survey(self.table)
        self.tree = write_tree(folder / "tree.nwk", species)
        self.traits = write_traits(folder / "traits.csv", species)
        self.distances = write_distances(folder / "distances.csv", min(species, 1000))

        self.words = [f"w{kind}" for kind in bursty(self.population, items, rng=rng).tolist()]
        self.stream = Stream(self.words)
        self.x, self.y = rng.random((2, items)).round(5)
        self.records = folder / "records.csv"
        rows = map("{},{},{}\n".format, self.words, self.x.tolist(), self.y.tolist())
        self.records.write_text("kind,x,y\n" + "".join(rows))
        self.parquet = folder / "records.parquet"
        duckdb.read_csv(self.records).to_parquet(str(self.parquet))
        self.alignments = folder / "reads.bed"
        starts = np.sort(rng.integers(0, 2 * items, items)).tolist()
        self.alignments.write_text("".join(f"chr1\t{s}\t{s + 90}\tr\t0\t+\n" for s in starts))
        self.molecules = write_molecule_info(folder / "run.h5", cells=sites, molecules=items)


def small(scratch: Path) -> Inputs:
    return Inputs(scratch / "small", kinds=500, draws=1000, sites=3, species=80, items=1000)


def large(scratch: Path) -> Inputs:
    return Inputs(scratch / "large", kinds=10**6, draws=10**9, sites=200, species=5000, items=10**6)
