"""One name for one thing."""

import ast
from collections import defaultdict
from pathlib import Path

import skysieve


def test_no_public_class_name_is_defined_twice():
    package, homes = Path(skysieve.__file__).parent, defaultdict(list)
    for file in package.rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(str(file.relative_to(package)))
    assert "Stars" in homes
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
