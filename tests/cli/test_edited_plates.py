"""Layouts and solids as their editors save them: import follows the edit, or refuses."""

import shutil

import gdstk
import numpy as np
import pytest
import trimesh
from exports import (
    COLUMNS,
    PLATE,
    ROWS,
    TURN,
    apart,
    export,
    import_refusal,
    make_design,
    phases,
    reimport,
)

PITCH = 36  # in the layout's micrometres
CENTRES = PITCH * np.array(
    [(c + 0.5 - COLUMNS / 2, ROWS / 2 - r - 0.5) for r in range(ROWS) for c in range(COLUMNS)]
)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    design, levels = make_design(folder), {**PLATE, "masks.levels": 8}
    export(design, folder / "binary", "gds", levels, "--no-score")
    export(
        design,
        folder / "multilevel",
        "gds",
        {**levels, "plate.mask_set": "multilevel"},
        "--no-score",
    )
    export(design, folder / "stl", "stl", PLATE, "--no-score")
    return folder


def edit_layout(originals, tmp_path, change, kind="binary"):
    """`change` takes the mask's cell, and may return other top cells."""
    folder = shutil.copytree(originals / kind, tmp_path / "out")
    cell = gdstk.read_gds(folder / "shared.0.gds").cells[0]
    tops = change(cell) or [cell]
    library = gdstk.Library()
    library.add(*{own for top in tops for own in [top, *top.dependencies(True)]})
    library.write_gds(folder / "shared.0.gds")
    return folder


def placed(cell, name="TOP", **placement):
    return gdstk.Cell(name).add(gdstk.Reference(cell, **placement))


def is_pixels(polygon):
    return (abs(polygon.points) <= np.array([COLUMNS, ROWS]) * PITCH / 2).all()


def move(cell, chosen=lambda polygon: True, by=(1234.5, -77)):
    for polygon in filter(chosen, cell.polygons):
        polygon.translate(by)


def nudge(cell):
    move(cell, by=(PITCH / 2, 0))


def undo_in_the_hierarchy(cell):
    for polygon in cell.polygons:
        polygon.rotate(-np.pi / 2).scale(0.5)
    middle = placed(cell, "MIDDLE", origin=(5, 9), rotation=-np.pi / 2, x_reflection=True)
    return [placed(middle, origin=(-400, 31), magnification=2, x_reflection=True)]


def annotate(cell):
    cell.add(gdstk.Label("first mask", (0, 0), layer=1))
    cell.add(gdstk.rectangle((-900, -900), (900, 900), layer=63))
    cell.add(gdstk.rectangle((900, 900), (950, 950), layer=1, datatype=4))
    cell.add(*gdstk.text("A", 50, (2000, 0), layer=2))


def remove_marks(cell):
    cell.remove(*(polygon for polygon in cell.polygons if not is_pixels(polygon)))


@pytest.mark.parametrize("kind", ["binary", "multilevel"])
@pytest.mark.parametrize("change", [move, nudge, undo_in_the_hierarchy, annotate, remove_marks])
def test_the_same_mask_drawn_otherwise(originals, tmp_path, change, kind):
    wanted = phases(reimport(originals / kind))
    assert np.array_equal(phases(reimport(edit_layout(originals, tmp_path, change, kind))), wanted)


@pytest.mark.parametrize("ends", ["flush", "round", "extended", (50, -20)])
def test_paths_and_arrays_are_etched_where_gdstk_draws_them(originals, tmp_path, ends):
    def draw(cell):
        cell.remove(*(p for p in cell.polygons if p.layer == 1 and is_pixels(p)))
        spine = [(-200, 101), (-31, 120), (20, -15)]
        cell.add(gdstk.FlexPath(spine, 77, ends=ends, joins="miter", simple_path=True, layer=1))
        dot = gdstk.Cell("DOT").add(gdstk.rectangle((0, 0), (PITCH, 2 * PITCH), layer=1))
        cell.add(gdstk.Reference(dot, (72, -198), columns=3, rows=2, spacing=(72, 108)))

    folder = edit_layout(originals, tmp_path, draw)
    top = gdstk.read_gds(folder / "shared.0.gds").top_level()[0]
    drawn = [gdstk.inside(CENTRES, top.get_polygons(layer=n, datatype=0)) for n in (1, 2, 3)]
    depths = ([1, 2, 4] @ np.array(drawn)).reshape(ROWS, COLUMNS)
    assert sum(drawn[0]) > 24 and apart(phases(reimport(folder)), (7 - depths) * TURN / 8) < 1e-5


def relabel(cell, **fields):
    for polygon in [polygon for polygon in cell.polygons if polygon.layer == 1]:
        for name, value in fields.items():
            setattr(polygon, name, value)


def contain_itself(cell):
    cell.add(gdstk.Reference(cell.name))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda cell: [placed(cell, x_reflection=True)], "mirrored"),
        (lambda cell: [placed(cell, rotation=np.pi)], "turned"),
        (lambda cell: [placed(cell, magnification=1.02)], "scaled"),
        (
            lambda cell: [placed(cell, origin=(9, 9), columns=2, rows=1, spacing=(2000, 0))],
            "repeated",
        ),
        (lambda cell: [placed(cell, columns=9000, rows=9000, spacing=(9, 9))], "limit"),
        (lambda cell: [placed(cell), placed(cell, "OTHER")], "several top cells"),
        (lambda cell: [placed("ABSENT")], "'ABSENT' is placed, but is not in the file"),
        (contain_itself, "contains itself"),
        (lambda cell: move(cell, lambda polygon: polygon.layer == 2, (36, 0)), "marks of layer"),
        (lambda cell: move(cell, is_pixels, (12, 0)), "edges cut through"),
        (lambda cell: remove_marks(cell) or move(cell, by=(36, 0)), "alignment marks"),
        (lambda cell: relabel(cell, datatype=3), "datatype 3"),
        (lambda cell: relabel(cell, layer=11), "layer 1 is missing"),
    ],
)
def test_a_layout_that_would_make_another_mask_is_refused(originals, tmp_path, change, message):
    assert message in import_refusal(edit_layout(originals, tmp_path, change))


def test_layers_of_a_multilevel_set_may_not_overlap(originals, tmp_path):
    def cover(cell):
        cell.add(gdstk.rectangle((-99, -99), (99, 99), layer=3))

    assert "overlap" in import_refusal(edit_layout(originals, tmp_path, cover, "multilevel"))


def test_a_plate_delays_by_its_thickness(originals, tmp_path):
    folder = shutil.copytree(originals / "stl", tmp_path / "out")
    path, wanted = folder / "shared.0.stl", phases(reimport(folder))
    plate, turn = trimesh.load(path), 532e-6 / 0.5

    plate.copy().apply_transform(trimesh.transformations.rotation_matrix(2e-3, [1, 1, 0])).export(
        path
    )
    assert apart(phases(reimport(folder)), wanted) < 0.01

    def box_under_last_row(column, low, high):
        left = 0.1 + 0.036 * column
        return trimesh.creation.box(bounds=[[left, 0.1, low], [left + 0.036, 0.136, high]])

    hollow = box_under_last_row(0, 0.02, 0.02 + turn / 4)
    hollow.invert()
    trimesh.util.concatenate(
        [plate, hollow, box_under_last_row(2, 0.01, 0.05 + 1.5 * turn)]
    ).export(path)
    wanted[-1, 0] -= TURN / 4
    wanted[-1, 2] = TURN / 2
    assert apart(phases(reimport(folder)), wanted) < 1e-3

    plate.copy().apply_scale([1, -1, -1]).export(path)
    assert "turned" in import_refusal(folder)
    plate.update_faces(plate.face_normals[:, 2] < 0.999)
    plate.export(path)
    assert "open" in import_refusal(folder)
