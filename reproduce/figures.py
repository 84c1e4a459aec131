"""Each part's result as Markdown tables on standard output, and charts in a folder."""

import csv
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import matplotlib.pyplot as plt
from parts import Result

MEASURES = "mean", "std", "min"
TASKS = {"digits": "MNIST", "fashion": "Fashion-MNIST"}


def table(heading: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    names = list(heading)
    for row in [names, ["---"] * len(names), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def pair(tasks: Result, measure: str = "mean") -> str:
    return " / ".join(f"{100 * score[measure]:.2f}" for score in tasks.values())


def panels(rows: int, columns: int, width: float = 3.2, height: float = 2.7) -> Any:
    size = width * columns, height * rows
    return plt.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)[1]


def save(folder: Path, name: str) -> None:
    plt.savefig(folder / f"{name}.png", dpi=90)
    plt.close()


def where(points: list[Result], key: str, value: object) -> list[Result]:
    return [point for point in points if point["set"][key] == value]


def values(points: list[Result], key: str) -> list[Any]:
    return list(dict.fromkeys(point["set"][key] for point in points))


def curves(axes: Any, points: list[Result], task: str, along: str, each: str) -> None:
    for value in values(points, each):
        scores = [point["tasks"][task] for point in where(points, each, value)]
        means, spreads = ([100 * score[key] for score in scores] for key in ("mean", "std"))
        axes.errorbar(values(points, along), means, spreads, marker=".", label=f"{value:g}")
    axes.set(title=TASKS[task], xlabel=along, ylabel="accuracy (%)")
    axes.legend(title=each, fontsize=7, title_fontsize=7)


def list_points(points: list[Result]) -> None:
    rows = ([*p["set"].values(), pair(p["tasks"]), pair(p["tasks"], "std")] for p in points)
    table([*points[0]["set"], "Mean", "Standard deviation"], rows)


def table_1(result: Result, folder: Path) -> None:
    rows = (
        [
            name,
            pair(row["own"], "accuracy"),
            pair(row["faithful"], "accuracy"),
            " / ".join(f"{task['product']:.2f}" for task in row["cost"].values()),
        ]
        for name, row in result.items()
    )
    table(["System", "Periodic", "Faithful", "Accuracy-hardware product"], rows)


def figures_2_and_3(result: Result, folder: Path) -> None:
    files = Path(result["folder"])
    for axes, task in zip(panels(1, 2, 4, 3.3)[0], TASKS, strict=True):
        with open(files / f"readings-by-class.{task}.csv") as file:
            shares = [[float(cell) for cell in row[1:]] for row in list(csv.reader(file))[1:]]
        plt.colorbar(axes.imshow(shares), label="share of the readings (%)")
        axes.set(title=TASKS[task], xlabel="detector", ylabel="class")
    save(folder, "figure-2")
    for row, task in zip(panels(2, 8, 1.25, 1.45), TASKS, strict=True):
        for plane, axes in enumerate(row):
            axes.imshow(plt.imread(files / f"light.{task}.0.{plane}.png"))
            axes.set_title({0: "input", 7: "detectors"}.get(plane, f"mask {plane}"), fontsize=9)
            axes.axis("off")
    save(folder, "figure-3")


def figure_4(result: Result, folder: Path) -> None:
    keys = "noise.detector", "noise.phase"
    for row, (along, each) in zip(panels(2, 2, 4), (keys, keys[::-1]), strict=True):
        for axes, task in zip(row, TASKS, strict=True):
            curves(axes, result["grid"], task, along, each)
    save(folder, "figure-4")
    for points in result.values():
        list_points(points)


def figure_5(result: Result, folder: Path) -> None:
    points, key = result["points"], "tasks.fashion.weight"
    axes = panels(1, 1, 4, 3)[0][0]
    for task in TASKS:
        found = [(p["set"][key], 100 * p["tasks"][task]["mean"]) for p in points]
        axes.semilogx(*zip(*found, strict=True), ".", label=TASKS[task])
    axes.set(xlabel="λ2 / λ1", ylabel="test accuracy (%)")
    axes.legend(fontsize=7)
    save(folder, "figure-5")

    def cell(own: list[Result], task: str) -> str:
        scores = [100 * point["tasks"][task]["mean"] for point in own]
        return f"{mean(scores):.1f} ± {stdev(scores):.1f}"

    for name in key, "train.l2":
        cells = (
            [v, *(cell(where(points, name, v), t) for t in TASKS)] for v in values(points, name)
        )
        table([name, *TASKS.values()], cells)


def figure_5b(result: Result, folder: Path) -> None:
    summary = []
    for axes, task in zip(panels(1, 2, 4, 3)[0], TASKS, strict=True):
        for point in result["points"]:
            ratio = point["set"]["tasks.fashion.weight"]
            with open(Path(point["run"], "history.csv")) as file:
                rows = list(csv.DictReader(file))
            held_out = [100 * float(row[f"validation_accuracy.{task}"]) for row in rows]
            axes.plot([float(row["epoch"]) for row in rows], held_out, label=f"{ratio:g}")
            scores = max(held_out), held_out[-1], 100 * point["tasks"][task]["mean"]
            summary.append([TASKS[task], ratio, *(f"{score:.1f}" for score in scores)])
        axes.set(title=TASKS[task], xlabel="epoch", ylabel="validation accuracy (%)")
        axes.legend(title="λ2 / λ1", fontsize=7, title_fontsize=7)
    save(folder, "figure-5b")
    table(["Task", "Ratio", "Best validation", "Last validation", "Test"], summary)


def figure_7(result: Result, folder: Path) -> None:
    keys = "noise.detector", "noise.phase"
    for row, (each, fixed) in zip(panels(2, 2, 4), (keys, keys[::-1]), strict=True):
        for axes, task in zip(row, TASKS, strict=True):
            curves(axes, where(result["grid"], fixed, 0), task, "noise.splitter", each)
    save(folder, "figure-7")
    list_points(where(where(result["grid"], keys[0], 0), keys[1], 0))


def roq(result: Result, folder: Path) -> None:
    bits = values(result["roq"], "control.bits")
    for row, measure in zip(panels(2, 4, 2.8), ("mean", "std"), strict=True):
        for axes, width in zip(row, bits, strict=True):
            for name, points in result.items():
                own = where(points, "control.bits", width)
                scores = [100 * point["tasks"]["digits"][measure] for point in own]
                axes.plot(values(own, "noise.gamma"), scores, marker=".", label=name)
            axes.set(title=f"{width} bits", xlabel="noise.gamma (rad/V²)")
        row[0].set_ylabel("accuracy (%)" if measure == "mean" else "standard deviation (points)")
    plt.figlegend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    save(folder, "roq")

    def cell(points: list[Result]) -> str:
        scores = [where(points, "noise.gamma", g)[0]["tasks"]["digits"] for g in (0, 0.003, 0.005)]
        means = " / ".join(f"{100 * score['mean']:.1f}" for score in scores)
        return f"{means} ± {100 * scores[-1]['std']:.1f}"

    rows = (
        [name, *(cell(where(points, "control.bits", width)) for width in bits)]
        for name, points in result.items()
    )
    table(["Method", *(f"{width} bits" for width in bits)], rows)


def tolerance(result: Result, folder: Path) -> None:
    rows = (
        [name, pair(row["clean"], "accuracy"), *(pair(row["noisy"]["tasks"], m) for m in MEASURES)]
        for name, row in result.items()
    )
    table(["Design and error", "Without", "Mean", "Standard deviation", "Worst"], rows)


def real_masks(result: Result, folder: Path) -> None:
    rows = ([name, *(pair(s, "accuracy") for s in row.values())] for name, row in result.items())
    table(["Device", "Any phase", "Rounded after training", "Trained for it"], rows)


DRAWERS: dict[str, Callable[[Result, Path], None]] = {
    "table-1": table_1,
    "figures-2-and-3": figures_2_and_3,
    "figure-4": figure_4,
    "figure-5": figure_5,
    "figure-5b": figure_5b,
    "figure-7": figure_7,
    "roq": roq,
    "tolerance": tolerance,
    "real-masks": real_masks,
}
