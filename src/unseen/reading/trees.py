"""Read a tree in Newick or Nexus. One loop and no recursion, so any depth will do."""

import math
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np

from unseen.reading.files import file_at, unpacked
from unseen.reading.options import Options
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.notes import shortened
from unseen.values.relatives import Tree

_QUOTED = r"""'(?:[^']|'')*+'|"[^"]*+\""""
# A quote opens a label only at its start: d'Urville needs none.
_OPENED = rf"(?<![^\s(),;=\]])(?:{_QUOTED})"
_COMMENTS = re.compile(rf"({_OPENED})|\[[^\[\]]*+(?:\[[^\[\]]*+\][^\[\]]*+)*+\]")
_STATEMENTS = re.compile(rf"(?:[^;'\"]++|{_OPENED}|['\"])*+(?:;|\Z)")
_WORDS = re.compile(rf"{_QUOTED}|[^\s,;]+")
# What opens a node, its label, and its length.
_NODES = re.compile(rf"([(),;])\s*+({_QUOTED}|[^(),:;]*+)\s*+(?::([^(),;]*+))?|(.)", re.S)
_TREE = re.compile(rf"\s*u?tree\s(?:{_OPENED}|[^=])*+=", re.I)


def read_tree(source: str | PathLike[str] | Tree) -> Tree:
    """Read one tree with branch lengths, from a Newick or Nexus file or from such a text.

    Parameters
    ----------
    source
        A path, or a text that ends in a semicolon. The file may be compressed.

    Examples
    --------
    >>> read_tree("((oak:1,beech:1):2,pine:3);").names
    ['oak', 'beech', 'pine']
    """
    if isinstance(source, Tree):
        return source
    if isinstance(source, str) and source.rstrip().endswith(";"):
        return _only_tree(source, "The tree")
    if not isinstance(source, str | PathLike):
        raise InputError(f"A tree is a path or a Newick text, not a {type(source).__name__}.")
    with Workspace(Options()) as workspace:
        file = unpacked(file_at(Path(source), workspace), workspace)
        return _only_tree(file.in_utf8(workspace).decode("utf-8-sig"), file.source)


def _only_tree(text: str, source: str) -> Tree:
    text = (_COMMENTS.sub(r"\1", text) if "[" in text else text).strip()
    statements = [each for each in _STATEMENTS.findall(text) if each.strip()]
    trees, names = statements, {}
    if text[:6].upper() == "#NEXUS":
        trees = [each[head.end() :] for each in statements if (head := _TREE.match(each))]
        names = _translation(statements)
    if not trees or not trees[0].lstrip().startswith("("):
        raise InputError(f"{source} holds no tree in Newick or Nexus.")
    if len(trees) > 1:
        raise InputError(
            f"{source} holds {len(trees):,} trees. Save one of them, or their consensus, by itself."
        )
    return _newick(trees[0].strip(), names, source)


def _translation(statements: list[str]) -> dict[str, str]:
    """A Nexus tree may number its tips: by a table, or else in the order of the taxa."""
    names: dict[str, str] = {}
    for statement in statements:
        command = statement.split(maxsplit=1)[0].lower()
        if command in ("translate", "taxlabels"):
            words = list(map(_unquoted, _WORDS.findall(statement)[1:]))
            if command == "translate":
                return dict(zip(words[::2], words[1::2], strict=False))
            names = {str(n): word for n, word in enumerate(words, 1)} | {w: w for w in words}
    return names


def _newick(text: str, translation: Mapping[str, str], source: str) -> Tree:
    parents, lengths, ends, labels = [-1], [""], [0], [""]
    node, finished = 0, False
    for mark, label, length, stray in _NODES.findall(text):
        if stray or (mark != "(" and mark != ";" and node == 0):
            where = shortened(labels[-1].strip()) or "the start"
            raise InputError(f"{source} has a stray {stray or mark!r} after {where}.")
        ends[node] = len(parents)
        if mark == ")":
            node = parents[node]
            lengths[node] = length
        elif mark == ";":
            finished = True
        else:
            if mark == "(" and (labels[node] or lengths[node] or node < len(parents) - 1):
                raise InputError(f"{source} lacks a comma after {shortened(labels[-1])}.")
            parents.append(node if mark == "(" else parents[node])
            node = len(ends)
            lengths.append(length)
            labels.append(label)
            ends.append(0)
    if node:
        cause = "lacks a closing bracket" if finished else "is cut short"
        raise InputError(f"{source} {cause}.")
    ends[0], lengths[0] = len(parents), "0"
    end = np.array(ends)
    tips = np.flatnonzero(end == np.arange(1, len(end) + 1))
    names = [_unquoted(labels[tip].strip()) for tip in tips.tolist()]
    names = [translation.get(name, name) for name in names]
    return Tree(np.array(parents), np.array(_lengths(lengths, labels, source)), end, tips, names)


def _lengths(texts: list[str], labels: list[str], source: str) -> list[float]:
    if not any(texts[1:]):
        raise InputError(f"{source} has no branch lengths, which phylogenetic diversity adds up.")
    lengths = []
    for text, label in zip(texts, labels, strict=True):
        try:
            length = float(text)
        except ValueError:
            length = math.nan
        if not 0 <= length < math.inf:
            raise InputError(
                f"{source}: the branch to {shortened(label) or 'an inner node'} has "
                f"{f'the length {shortened(text)!r}' if text else 'no length'}. "
                "Every branch needs a length of 0 or more."
            )
        lengths.append(length)
    return lengths


def _unquoted(label: str) -> str:
    if len(label) > 1 and label[0] == label[-1] and label[0] in "'\"":
        return label[1:-1].replace("''", "'")
    return label
