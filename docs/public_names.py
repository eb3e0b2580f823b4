"""Tell mkdocstrings, which reads the source and does not run it, what the package exports."""

import re

import griffe

import unseen

BARE_EXAMPLES = re.compile(r"\A(?!.*^Examples$)(.*?)^(?=>>> )", re.DOTALL | re.MULTILINE)


class PublicNames(griffe.Extension):
    def on_package(self, *, pkg, **_):
        """The names load on first use, so only a type checker sees their imports."""
        pkg.exports = sorted(set(unseen.__all__) - {"plots", "simulation"}, key=str.casefold)
        for name in unseen.__all__:
            pkg.members[name].runtime = True

    def on_instance(self, *, obj, **_):
        """A short docstring goes straight on to its example, which needs a heading here."""
        if obj.docstring:
            obj.docstring.value = BARE_EXAMPLES.sub(r"\1Examples\n--------\n", obj.docstring.value)
