"""Seeded edits to the Python files below a folder, such as a person makes between two checks."""

import ast
import re
import textwrap

GUARDS = [
    'if __import__("os").name:',
    "if TYPE_CHECKING:",
    'if vllm.__version__ == "1.0":',
    'if hasattr(vllm.utils, "old"):',
]


class Editor:
    def __init__(self, folder, random):
        self._folder, self._random = folder, random
        self._originals = {path: path.read_text("utf-8") for path in self._paths()}

    def edit(self):
        """Make one edit, and describe it."""
        paths = self._paths()
        changed = [p for p in self._originals if p not in paths or self._is_changed(p)]
        # Without a way back, the code would soon be too broken to have findings.
        if changed and (not paths or self._random.random() < len(changed) / (len(changed) + 3)):
            path = self._random.choice(changed)
            path.write_text(self._originals[path], "utf-8")
            return f"restore {path}"
        path = self._random.choice(paths)
        kinds = [self.delete] * 6 + [self.guard, self.rename, self.move] * 2
        kinds += [self.shift, self.break_syntax, self.delete_file, self.rename_file, self.copy_file]
        kind = self._random.choice(kinds) if _statements(path) else self.delete_file
        kind(path)
        return f"{kind.__name__} {path}"

    def delete(self, path):
        self._replace(path, lambda _: "pass\n")

    def guard(self, path):
        guard = self._random.choice(GUARDS)
        self._replace(path, lambda old: f"{guard}\n{textwrap.indent(old, '    ')}")

    def shift(self, path):
        self._replace(path, lambda old: f"\n\n{old}")

    def break_syntax(self, path):
        self._replace(path, lambda old: f"def (\n{old}")

    def rename(self, path):
        """One word of a statement becomes another of the file's."""
        word = r"(?<![\w\\])[A-Za-z_]\w{3,}"
        new = self._random.choice([*re.findall(word, path.read_text("utf-8")), "renamed"])

        def renamed(old):
            return old.replace(self._random.choice(re.findall(word, old) or [new]), new, 1)

        self._replace(path, renamed)

    def move(self, path):
        """A statement goes to the end of a file."""
        old = self._replace(path, lambda _: "pass\n")
        with self._random.choice(self._paths()).open("a", encoding="utf-8") as file:
            file.write(f"\n{old}")

    def delete_file(self, path):
        path.unlink()

    def rename_file(self, path):
        path.replace(self._spare_path(path))

    def copy_file(self, path):
        self._spare_path(path).write_bytes(path.read_bytes())

    def _spare_path(self, path):
        return path.with_name(self._random.choice(["spare.py", "test_spare.py", "v0_1.py"]))

    def _paths(self):
        return sorted(self._folder.rglob("*.py"))

    def _is_changed(self, path):
        return path.read_text("utf-8") != self._originals[path]

    def _replace(self, path, new_for):
        node = self._random.choice(_statements(path))
        lines = f"{path.read_text('utf-8')}\n".splitlines(keepends=True)
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        span = slice(first - 1, node.end_lineno)
        old, indent = textwrap.dedent("".join(lines[span])), re.match(" *", lines[span][0])[0]
        lines[span] = textwrap.indent(new_for(old), indent)
        path.write_text("".join(lines), "utf-8")
        return old


def _statements(path):
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, RecursionError):
        return []
    return [each for each in ast.walk(tree) if isinstance(each, ast.stmt)]
