import graphlib

import grimp

FOLDERS = "common", "envs", "agents", "arena", "configs", "train", "play", "cli"


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for the type check alone, count too."""
    graph = grimp.build_graph(*(f"kaartspel.{it}" for it in FOLDERS), cache_dir=None)
    imports = {it: graph.find_modules_directly_imported_by(it) for it in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100
