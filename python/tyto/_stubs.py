"""Writes the stubs from which editors learn what the package takes from the library's tables.

The wheel's build runs this: python -m tyto._stubs FOLDER
"""

import ast
import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

IMPORTS = """
from collections.abc import Mapping, Sequence
from typing import Literal
from numpy.typing import ArrayLike
from ._call import PathName
from ._inputs import Geometry
"""


def is_declared(node: ast.FunctionDef | ast.ClassDef) -> bool:
    return any(ast.unparse(each).startswith("with_") for each in node.decorator_list)


def spell_out_keywords(node: ast.FunctionDef, function: Any) -> None:  # noqa: ANN401
    own = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    for name, parameter in inspect.signature(function).parameters.items():
        if name not in own:
            annotation = ast.parse(parameter.annotation.text, mode="eval").body
            node.args.kwonlyargs.append(ast.arg(name, annotation))
            node.args.kw_defaults.append(ast.Constant(parameter.default))
    node.args.kwarg, node.decorator_list = None, []
    node.body = [ast.Expr(ast.Constant(function.__doc__))]


def spell_out_columns(node: ast.ClassDef, row: type) -> None:
    own = [each for each in node.body if isinstance(each, ast.AnnAssign)]
    names = {ast.unparse(each.target) for each in own}
    columns = [
        ast.parse(f"{name}: {inspect.formatannotation(kind)}").body[0]
        for name, kind in inspect.get_annotations(row).items()
        if name not in names
    ]
    node.bases, node.decorator_list = [], node.decorator_list[:-1]
    node.body = [ast.Expr(ast.Constant(row.__doc__)), *columns, *own]


def spell_out(body: list[ast.stmt], owner: object) -> None:
    for node in body:
        if isinstance(node, ast.ClassDef) and is_declared(node):
            spell_out_columns(node, getattr(owner, node.name))
        elif isinstance(node, ast.ClassDef):
            spell_out(node.body, getattr(owner, node.name))
        elif isinstance(node, ast.FunctionDef) and is_declared(node):
            spell_out_keywords(node, getattr(owner, node.name))
        elif isinstance(node, ast.FunctionDef):
            text = ast.get_docstring(node)
            node.body = [ast.Expr(ast.Constant(text or ...))]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in Path(__file__).parent.glob("_*.py"):
        tree = ast.parse(path.read_text())
        definitions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.ClassDef))
        if any(map(is_declared, definitions)):
            spell_out(tree.body, importlib.import_module(f"tyto.{path.stem}"))
            (folder / f"{path.stem}.pyi").write_text(IMPORTS + ast.unparse(tree) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
