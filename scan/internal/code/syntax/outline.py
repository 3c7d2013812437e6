"""Outlines Python source with the interpreter's own parser, and runs none of it.

Each line of input is the text of one file as a JSON string. Each line of output is that file's
outline, or null if it does not parse. syntax.go describes the outline.
"""

from __future__ import annotations

import ast
import itertools
import json
import sys
import warnings
from collections.abc import Sequence

BLOCK, ITEM, CALL, ROW, LIST, FUNCTION, CLASS, BRANCH, TEST = range(9)
NAME, MEMBER, KEY, STRING, FRAGMENT = range(5)
ROOT = 0


class Outline(ast.NodeVisitor):
    """Collects the nodes, words and definitions of one file."""

    def __init__(self, text: str) -> None:
        self.source = text.encode()
        lengths = (len(line) for line in self.source.splitlines(keepends=True))
        self.line_starts = [0, 0, *itertools.accumulate(lengths)]
        self.nodes = [(0, len(self.source), ROOT, BLOCK)]
        self.words: list[tuple[int, int, int]] = []
        self.defs: list[dict[str, object]] = []
        self.modules: list[str] = []
        self.parent = self.scope = self.statement = ROOT

    def start(self, node: ast.AST) -> int:
        if decorators := getattr(node, "decorator_list", None):
            return self.source.rfind(b"@", 0, self.start(decorators[0]))
        return self.line_starts[getattr(node, "lineno", 0)] + getattr(node, "col_offset", 0)

    def end(self, node: ast.AST) -> int:
        return self.line_starts[getattr(node, "end_lineno", 0)] + getattr(node, "end_col_offset", 0)

    def enter(self, kind: int, start: int, end: int) -> int:
        self.nodes.append((start, end, self.parent, kind))
        self.parent = len(self.nodes) - 1
        return self.parent

    def leave(self) -> None:
        self.parent = self.nodes[self.parent][2]

    def group(self, kind: int, parts: Sequence[ast.AST]) -> None:
        self.enter(kind, self.start(parts[0]), self.end(parts[-1]))
        for part in parts:
            self.visit(part)
        self.leave()

    def word(self, kind: int, start: int, name: str) -> None:
        self.words.append((start, start + len(name.encode()), kind))

    def define(self, name: str, start: int, node: int) -> None:
        """Records a name that is being bound. In a class, that is a member and not a variable."""
        if self.nodes[self.scope][3] == CLASS:
            self.word(KEY, start, name)
        else:
            self.word(NAME, start, name)
            self.defs.append({"Name": name, "Scope": self.scope, "Node": node})

    def visit(self, node: ast.AST) -> None:
        if not isinstance(node, ast.stmt) or isinstance(node, ast.If):
            super().visit(node)
            return
        outer, self.statement = self.statement, self.enter(ITEM, self.start(node), self.end(node))
        super().visit(node)
        self.leave()
        self.statement = outer

    def scoped(self, kind: int, start: int, end: int, parts: Sequence[ast.AST]) -> None:
        outer, self.scope = self.scope, self.enter(kind, start, end)
        for part in parts:
            self.visit(part)
        self.leave()
        self.scope = outer

    def declaration(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        for decorator in node.decorator_list:
            self.visit(decorator)
        keyword = b"class" if isinstance(node, ast.ClassDef) else b"def"
        after_keyword = self.source.find(keyword, self.line_starts[node.lineno] + node.col_offset) + len(keyword)
        start = max(after_keyword, self.source.find(node.name.encode(), after_keyword, self.end(node)))
        self.define(node.name, start, self.statement)
        start += len(node.name.encode())
        if isinstance(node, ast.ClassDef):
            self.scoped(CLASS, start, self.end(node), [*node.bases, *node.body])
        else:
            self.scoped(FUNCTION, start, self.end(node), [node.args, *node.body])

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = declaration

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.scoped(FUNCTION, self.start(node), self.end(node), [node.args, node.body])

    def visit_arg(self, node: ast.arg) -> None:
        self.define(node.arg, self.start(node), ROOT)
        self.generic_visit(node)

    def branch(self, start: int, test: ast.AST, body: list[ast.stmt]) -> None:
        self.enter(BRANCH, start, self.end(body[-1]))
        self.group(TEST, [test])
        self.group(BLOCK, body)
        self.leave()

    def visit_If(self, node: ast.If) -> None:
        self.branch(self.start(node), node.test, node.body)
        for statement in node.orelse:
            self.visit(statement)

    def visit_match_case(self, node: ast.match_case) -> None:
        self.branch(self.source.rfind(b"case", 0, self.start(node.pattern)), node.pattern, node.body)
        if node.guard:
            self.visit(node.guard)

    def visit_Call(self, node: ast.Call) -> None:
        self.visit(node.func)
        self.enter(CALL, self.end(node.func), self.end(node))
        for argument in [*node.args, *node.keywords]:
            self.group(ITEM, [argument])
        self.leave()

    def visit_keyword(self, node: ast.keyword) -> None:
        if node.arg:
            self.word(KEY, self.start(node), node.arg)
        self.visit(node.value)

    def visit_Dict(self, node: ast.Dict) -> None:
        self.enter(ROW, self.start(node), self.end(node))
        for key, value in zip(node.keys, node.values):
            self.group(ITEM, [key, value] if key else [value])
        self.leave()

    def sequence(self, node: ast.List | ast.Tuple | ast.Set) -> None:
        self.enter(LIST, self.start(node), self.end(node))
        for element in node.elts:
            self.group(ITEM, [element])
        self.leave()

    visit_List = visit_Tuple = visit_Set = sequence

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self.define(node.id, self.start(node), self.statement)
        else:
            self.word(NAME, self.start(node), node.id)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.visit(node.value)
        kind = KEY if isinstance(node.ctx, ast.Store) else MEMBER
        self.word(kind, self.end(node) - len(node.attr.encode()), node.attr)

    def string(self, kind: int, start: int, end: int) -> None:
        content = self.source[start:end]
        unprefixed = content.lstrip(b"rRbBuUfF")
        if unprefixed[:1] in (b"'", b'"'):
            content = unprefixed
        content = content.lstrip(b"\"'}")
        self.words.append((end - len(content), end - len(content) + len(content.rstrip(b"\"'{")), kind))

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, (str, bytes)):
            self.string(STRING, self.start(node), self.end(node))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> None:
        # Before Python 3.12 the fixed parts have no positions, so they are taken to be all that
        # lies between the computed parts.
        start = self.start(node)
        for part in node.values:
            if isinstance(part, ast.FormattedValue) and start <= self.start(part.value) < self.end(node):
                self.string(FRAGMENT, start, self.start(part.value))
                self.visit(part.value)
                start = self.end(part.value)
        self.string(FRAGMENT, start, self.end(node))

    def imported(self, local: str, module: str, name: str) -> None:
        self.defs.append({"Name": local, "Scope": self.scope, "Import": {"Module": module, "Name": name}})
        self.modules.append(module)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            top = alias.name.partition(".")[0]
            self.imported(alias.asname or top, alias.name if alias.asname else top, "")
            self.modules.append(alias.name)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            self.imported(alias.asname or alias.name, module, alias.name)
            # The name may be that of a module.
            self.modules.append(module + ("." if node.module else "") + alias.name)


def outline(text: str) -> dict[str, object] | None:
    try:
        found = Outline(text)
        found.visit(ast.parse(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return {"Nodes": found.nodes, "Words": found.words, "Defs": found.defs, "Modules": found.modules}


warnings.simplefilter("ignore")
for request in sys.stdin.buffer:
    print(json.dumps(outline(json.loads(request))), flush=True)
