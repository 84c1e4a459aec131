"""Specs as people type them, and the command line."""

import json
import re

import pytest
import yaml
from support import ROOT, execute, optonn, refusal, sets, write_spec

HEAD = "model: diffractive\ntasks: [{name: a, data: first}]\n"
DOUBLING = "x-0: &a0 {}\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "optics:\n  wavelenght: 532nm", r"spec.yaml:4: .*'optics.wavelength'"),
        (HEAD + "optic: {grid: 20}", r"spec.yaml:3: .*'optics'"),
        (HEAD + "epochs: 3", r"'train.epochs'"),
        (HEAD + "optics: {pitch: 36}", r"spec.yaml:3: optics.pitch: '36' has no unit"),
        (HEAD + "optics:\n  distance: 0,3m", "has a comma"),
        (HEAD + "optics: {pitch: 1in}", "unknown unit"),
        (HEAD + "optics: {grid: 20.5}", "whole number"),
        (HEAD + "optics: {grid: 0}", "out of range"),
        (HEAD + "optics: {grid: 1000000}", r"spec.yaml:3: optics.grid: .* GB of memory"),
        (HEAD + "optics: {physics: real}", "faithful, sampled, periodic"),
        (HEAD + "optics: {distance: [1cm, 2cm]}", "7 gaps"),
        (HEAD + "optics: {distance: -1cm}", "out of range"),
        (HEAD + "optics: {wavelength: 0.75mm, pitch: 0.4mm, method: fresnel}", r"\d+% wrong"),
        (HEAD + "optics: {grid: 20}\noptics: {grid: 30}", r"spec.yaml:4: .*twice"),
        (HEAD + "readout: {regions: [[0,0,2,2], [5,5,2,2], [199,0,2,2]]}", "detector 2.*off the"),
        (HEAD + "readout: {regions: [[0,0,2,2], [1,1,2,2], [9,0,2,2]]}", "0 and 1 overlap"),
        (HEAD + "readout: {regions: [[0,0,2,2]]}", "need 3"),
        (HEAD + "readout: {size: 150}", "at most 100"),
        (HEAD + "layers: {shared: 0, per_task: 0}", "0 masks"),
        (HEAD + "noise: {shift: 1m}", "wider than the masks"),
        (HEAD + "noise: {splitter: 0.1}", "no splitter"),
        (HEAD + "train: {rate: .nan}", "not a finite number"),
        (HEAD + "train:\n  epochs:", "missing"),
        (HEAD + "train:\n\tepochs: 2", "not tabs"),
        (HEAD + "format: 99\nnew: 1", "newer optonn"),
        (HEAD + "x: " + "[" * 100_000, "nested more than"),
        (HEAD + "---\n" + HEAD, "second YAML document"),
        ("model: diffractive", "'tasks' is required"),
        ("tasks: [{name: a, data: first}]", "'model' is required"),
        ("model: diffractive\ntasks: [{name: a}]", "lacks the key tasks.data"),
        ("model: diffractive\ntasks: [{name: a, data: x}, {name: A, data: x}]", "two tasks"),
        ("model: diffractive\ntasks: [{name: a, data: nowhere}]", "nowhere: no such file"),
        ("", "not a spec"),
        (
            "model: diffractive\ntasks: [{name: a, data: ~}]",
            r"spec.yaml:2: tasks.data: .*no default",
        ),
        ("model: diffractive\ntasks: null", "tasks must be a list"),
        (HEAD + "optics: {<<: 3}", r"spec.yaml:3: '<<' merges a mapping"),
        (HEAD + "optics: {<<: {grid: 3, grid: 4}}", "twice"),
        (HEAD + "optics: &a {<<: *a}", "holds itself"),
        (HEAD + "optic: &unused {grid: 20}", "'optics'"),
        (HEAD + DOUBLING, "aliases written out"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_specs_are_refused_before_anything_is_written(tmp_path, text, message):
    spec = write_spec(tmp_path)
    spec.write_text(text)
    assert re.search(message, refusal("train", spec, "--out", tmp_path / "run"))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "pitch", ["36um", "36 um", "36µm", "36 μm", "0.036MM", "3.6e-5m", "36000nm"]
)
def test_lengths_in_any_unit(pitch):
    assert (
        yaml.safe_load(optonn("init", f"--set=optics.pitch={pitch}")["text"])["optics"]["pitch"]
        == "36um"
    )


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("optics", "Optics").replace("sampled", "SAMPLED").encode(),
        lambda text: json.dumps(yaml.safe_load(text)).encode(),
        lambda text: f"# title\n---\n\n{text}\nreadout:\n...\n".encode(),
    ],
)
def test_other_spellings_give_the_same_run(trained, tmp_path, retype):
    spec = write_spec(tmp_path, train={"epochs": 6})
    spec.write_bytes(retype(spec.read_text()))
    optonn("train", spec, "--out", tmp_path / "run")
    assert (tmp_path / "run/model.safetensors").read_bytes() == (
        trained / "run/model.safetensors"
    ).read_bytes()


@pytest.mark.parametrize("example", sorted(path.stem for path in ROOT.glob("examples/*.yaml")))
def test_init_prints_each_example_in_full(example):
    text = execute("init", example).stdout
    printed, source = (
        yaml.safe_load(text),
        yaml.safe_load((ROOT / f"examples/{example}.yaml").read_text()),
    )
    assert "# " in text
    assert [task["name"] for task in printed["tasks"]] == [task["name"] for task in source["tasks"]]
    assert printed["train"].items() >= source["train"].items()


def test_set_reaches_tasks_by_name_and_lists():
    keys = {"tasks.fashion.weight": 2.5, "optics.grid": "[30, 40]", "tasks.0.data": "/a b/c: d"}
    spec = yaml.safe_load(optonn("init", *sets(keys))["text"])
    assert spec["tasks"][1]["weight"] == 2.5 and spec["optics"]["grid"] == [30, 40]
    assert spec["tasks"][0]["data"] == "/a b/c: d"
    assert "digits, fashion" in refusal("init", "--set", "tasks.letters.weight=2")
    assert "which item" in refusal("init", "--set", "tasks.weight=2")


def test_the_documented_keys_are_current():
    assert execute("init", "--keys").stdout in (ROOT / "docs/spec.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], "unknown command"),
        (["train", "spec.yaml"], "--out FOLDER is required"),
        (["eval"], "wrong number"),
        (["eval", "nowhere"], "not a run folder"),
        (["init", "--resume"], "unknown option"),
        (["init", "--set", "x"], "KEY=VALUE"),
        (["init", "--threads", "0"], "threads"),
        (["init", "nothing"], "multitask"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in refusal(*arguments)


def test_help_quiet_and_json_errors(tmp_path):
    assert "--resume" in execute("train", "--help").stdout
    assert "OPTONN_ISA" in refusal("init", env={"OPTONN_ISA": "sse"})
    assert "not a run folder" in json.loads(execute("eval", "nowhere", "--json").stdout)["error"]
    done = execute("train", write_spec(tmp_path), "--out", tmp_path / "run", "--quiet")
    assert done.stderr == "" and "accuracy" in done.stdout


def settled(tmp_path, text, *options):
    """The spec of an untrained run."""
    spec = write_spec(tmp_path)
    spec.write_text(text)
    optonn(
        "train", spec, "--out", tmp_path / "run", "--overwrite", "--set=train.epochs=0", *options
    )
    return yaml.safe_load((tmp_path / "run/spec.yaml").read_text())


def test_null_is_the_default(tmp_path):
    small = HEAD + "optics: {grid: 20, physics: sampled}\n"
    plain = settled(tmp_path, small)
    nulls = "format: ~\nnoise: null\nmasks: {response: null, levels: ~}\ntrain: {from: NULL}\n"
    assert settled(tmp_path, small + nulls) == plain
    changed = "noise: {phase: 0.1}\nmasks: {levels: 4}\ntrain: {from: nowhere}\n"
    resets = sets({"noise": "null", "masks.levels": "~", "train.from": "null"})
    assert settled(tmp_path, small + changed, *resets) == plain
    assert settled(tmp_path, small.replace("name: a", "name: 'null'"))["tasks"][0]["name"] == "null"
    mesh = "model: mesh\ntasks: [{name: a, data: first}]\n"
    assert settled(tmp_path, mesh + "layers: ~") == settled(tmp_path, mesh)


def test_merges_and_aliases_read_as_pyyaml_reads_them(tmp_path):
    text = """
        usual: &usual {data: first, weight: 2, decide: min}
        x-sizes: [&side 20, &light {weight: 0.5, jitter: 1}]
        <<: {model: diffractive, train: {batch: 8}}
        optics: {grid: *side, physics: sampled}
        tasks:
          - &a {name: a, <<: [*light, *usual]}
          - {<<: *a, name: b, data: second}
    """
    expanded = {k: v for k, v in yaml.safe_load(text).items() if k not in ("usual", "x-sizes")}
    assert settled(tmp_path, text) == settled(tmp_path, json.dumps(expanded))
