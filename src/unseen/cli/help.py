"""The list of commands, and the layout of a command's help."""

import click

# The summaries stand here so that `unseen --help` imports no command.
SECTIONS = {
    "Forecast what more sampling will show": {
        "app": "A page in your browser: drop a file, and choose a question.",
        "summary": "The main answers, in words. `unseen FILE` is short for this.",
        "forecast": "The new kinds in a larger sample.",
        "effort": "The further sampling needed for a target.",
        "split": "The new kinds from effort that is split between sites.",
        "report": "One offline page with the answer, plots and methods.",
    },
    "Test a forecast": {
        "check": "Hide part of your data, and forecast it from the rest.",
        "simulate": "A method's bias, spread and reach on a known population.",
    },
    "Describe a sample and its population": {
        "inspect": "How a file is read: each column's role, and the totals.",
        "spectrum": "The kinds that were seen exactly k times.",
        "coverage": "The chance that the next draw is of a kind already seen.",
        "completeness": "The part of the rare, common and dominant kinds found.",
        "richness": "The number of kinds in all: a lower bound.",
        "diversity": "Hill numbers, with rarefaction curves and profiles.",
        "entropy": "Shannon entropy, and its effective number of kinds.",
        "evenness": "How equal the kinds' shares are, from 0 to 1.",
        "repeats": "The chance that two draws match.",
    },
    "Compare sites": {
        "rarefy": "Richness at one size, or a subsampled table of counts.",
        "compare": "Diversity at a common coverage or size.",
        "beta": "Beta diversity and dissimilarity, at a common coverage.",
        "overlap": "The kinds that sites share, and how similar the sites are.",
        "accumulate": "The kinds found as samples are added, one by one.",
        "area": "The kinds present in, and lost with, a share of the area.",
    },
    "Sequencing, text and databases": {
        "library": "Whether a library is worth sequencing deeper.",
        "plate": "How to pool many libraries, and which to make again.",
        "saturation": "UMIs and genes per cell, against reads per cell.",
        "preseq": "A stand-in for preseq, with its flags and tables.",
        "smooth": "A probability for each kind, leaving room for the unseen.",
        "attribute": "Whether a text could come from the same source as a canon.",
        "distinct": "The distinct values in a column, from a sample of its rows.",
    },
}
COMMANDS = [name for section in SECTIONS.values() for name in section]


def write_commands(formatter: click.HelpFormatter) -> None:
    width = max(map(len, COMMANDS))
    for title, summaries in SECTIONS.items():
        with formatter.section(title):
            formatter.write_dl([(name.ljust(width), line) for name, line in summaries.items()])


class OwnOptionsFirst(click.Command):
    """A command whose help sets its own options apart from the reading options."""

    def __init__(self, plain: click.Command) -> None:
        vars(self).update(vars(plain))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from unseen.cli.source import NAMES

        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for title, reading in {"Options": False, "Reading options": True}.items():
            chosen = (each for each in options if (each.name in NAMES) == reading)
            if rows := [row for each in chosen if (row := each.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows)
