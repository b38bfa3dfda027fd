"""The operators that the oldest supported runtime has: tflite-runtime 2.14, the last one for 32-bit ARM."""

from ai_edge_litert import schema_py_generated as schema

NEWEST_VERSION = {
    "ADD": 5,
    "BATCH_MATMUL": 4,
    "CONCATENATION": 4,
    "CONV_2D": 7,
    "DEQUANTIZE": 5,
    "DIV": 2,
    "EXPAND_DIMS": 1,
    "FILL": 4,
    "FULLY_CONNECTED": 10,
    "LOG": 1,
    "LOGISTIC": 3,
    "MAXIMUM": 4,
    "MAX_POOL_2D": 3,
    "MEAN": 3,
    "MINIMUM": 4,
    "MUL": 7,
    "NEG": 1,
    "PACK": 4,
    "QUANTIZE": 3,
    "RELU": 3,
    "RELU_0_TO_1": 1,
    "RESHAPE": 1,
    "RSQRT": 2,
    "SHAPE": 1,
    "SIN": 1,
    "SLICE": 6,
    "SOFTMAX": 3,
    "SPLIT": 4,
    "SPLIT_V": 2,
    "SQRT": 1,
    "SQUARE": 1,
    "SQUARED_DIFFERENCE": 2,
    "SQUEEZE": 2,
    "STRIDED_SLICE": 8,
    "SUB": 5,
    "SUM": 2,
    "TANH": 3,
    "TRANSPOSE": 6,
    "UNPACK": 4,
}
"""Of each operator that our layers may convert to, found by loading every version on that runtime."""

_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def too_new(content: bytes) -> list[str]:
    """Name the operators in a TFLite file that the oldest runtime is not known to have."""
    model = schema.Model.GetRootAs(content)
    codes = (model.OperatorCodes(number) for number in range(model.OperatorCodesLength()))
    used = ((_NAMES[max(code.BuiltinCode(), code.DeprecatedBuiltinCode())], code.Version()) for code in codes)
    return [f"{name} v{version}" for name, version in used if version > NEWEST_VERSION.get(name, 0)]
