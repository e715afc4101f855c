import ast
from collections import defaultdict
from pathlib import Path

import deepsift


def test_no_class_name_is_defined_twice():
    root, homes = Path(deepsift.__file__).parent, defaultdict(list)
    for file in root.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(file.relative_to(root)))
    assert "Workspace" in homes
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
