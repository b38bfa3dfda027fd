import subprocess
from functools import cache

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from gateway.core.manifest import Interval
from tests.bundles import load_on_old_runtime, run_on_old_runtime, simulated, steady
from trainer import quantization
from trainer.bundles import write_bundle
from trainer.conversion import convert, convert_apart, freeze
from trainer.fitting import fit
from trainer.models.catalog import FAMILIES
from trainer.operators import NEWEST_VERSION, too_new
from trainer.packaging import package
from trainer.quantization import Bench, quantize
from trainer.recipe import QUANTIZATIONS
from trainer.validation import examples_for


@cache
def trained():
    family = FAMILIES["cnn"].replace(lookback=8, rounds=3, filters=[48, 48])
    examples = examples_for(family, simulated(), np.ones(len(simulated().table), bool), seed=0)
    return fit(family, examples, seed=0), examples


@cache
def files():
    function = freeze(trained()[0].network())
    return {
        "float32": convert(function),
        **convert_apart(function, QUANTIZATIONS[1:], Bench(*trained()).representative),
    }


def packaged(name):
    fitted, examples = trained()
    return package(fitted, files()[name], examples.means, kind="cnn", quantity="pm25", interval=Interval(base=1))


def tensor_types(content):
    return {tensor.type for tensor in schema.ModelT.InitFromPackedBuf(content).subgraphs[0].tensors}


def needing(operator, version):
    """Return a file without a graph that asks for one operator."""
    code, model, builder = getattr(schema.BuiltinOperator, operator), schema.ModelT(), flatbuffers.Builder()
    wanted, graph = schema.OperatorCodeT(), schema.SubGraphT()
    wanted.builtinCode, wanted.deprecatedBuiltinCode, wanted.version = code, min(code, 127), version
    graph.tensors, graph.inputs, graph.outputs, graph.operators = [], [], [], []
    model.version, model.operatorCodes, model.subgraphs, model.buffers = 3, [wanted], [graph], [schema.BufferT()]
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


@pytest.mark.parametrize(("name", "stored"), [("float16", "FLOAT16"), ("dynamic", "INT8"), ("int8", "INT8")])
def test_a_quantized_file_is_smaller_and_follows_smoke(name, stored):
    assert getattr(schema.TensorType, stored) in tensor_types(files()[name]) - tensor_types(files()["float32"])
    assert len(files()[name]) < 0.8 * len(files()["float32"])
    signals = [10, 30, 300, 1000]
    found, exact = (steady(packaged(each).calibrator, pm25=signals).value for each in (name, "float32"))
    assert found == pytest.approx(exact, rel=0.02)


def test_the_oldest_runtime_loads_every_quantization(tmp_path):
    for name in QUANTIZATIONS:
        write_bundle(tmp_path / name, packaged(name).files)
    load_on_old_runtime(*tmp_path.iterdir())


def test_the_oldest_runtime_has_every_listed_operator(tmp_path):
    for operator, version in NEWEST_VERSION.items():
        (tmp_path / operator).write_bytes(needing(operator, version))
    program = "import sys, tflite_runtime.interpreter as lite; [lite.Interpreter(path) for path in sys.argv[1:]]"
    run_on_old_runtime(program, *tmp_path.iterdir())


def test_newer_and_unknown_operators_are_named():
    assert too_new(needing("FULLY_CONNECTED", 12)) == ["FULLY_CONNECTED v12"]
    assert too_new(needing("GELU", 1)) == ["GELU v1"]


def test_the_default_is_the_smallest_file_without_a_fault(monkeypatch):
    fitted, examples = trained()
    blunt = fitted.copy()
    blunt.head.get_layer("filter").bias.assign_add([0.1])
    offers = {
        "int8": needing("FULLY_CONNECTED", 12),
        "dynamic": convert(freeze(blunt.network()), "dynamic"),
        "float16": files()["float16"],
    }
    monkeypatch.setattr(quantization, "convert_apart", lambda *_: offers)
    chosen = quantize(fitted, examples, "auto")
    assert (chosen.quantization, chosen.content) == ("float16", offers["float16"])
    assert "int8 file, which needs FULLY_CONNECTED v12" in chosen.notes[0]
    assert "dynamic file" in chosen.notes[1]


@pytest.mark.parametrize("wanted", ["auto", "int8"])
def test_a_crash_of_the_quantizer_keeps_the_float_model(wanted, monkeypatch):
    exact = files()["float32"]
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, -6))
    chosen = quantize(*trained(), wanted)
    assert (chosen.quantization, len(chosen.content)) == ("float32", pytest.approx(len(exact), rel=0.05))
    assert wanted == "auto" or "could not be made" in chosen.notes[0]
