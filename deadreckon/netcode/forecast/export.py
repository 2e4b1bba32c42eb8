"""A trained network as a stored model: its weights, and the ONNX graph that `Compensator` and game engines run."""

import copy
import logging
import os
import warnings
from typing import Any

import torch

from deadreckon.model_folder import StoredModel
from deadreckon.netcode.forecast.forecaster import FORECASTER_KIND, OUTPUTS
from deadreckon.netcode.forecast.inputs import FLOOR_TIMES_S, HISTORY, REACH_S
from deadreckon.netcode.forecast.network import OPTIONAL_INPUTS, ForecastNetwork
from deadreckon.netcode.forecast.trails import TRAILS_SHAPE
from deadreckon.netcode.level import BEARINGS
from deadreckon.netcode.others import NEAREST
from deadreckon.torch_weights import weights_of

_OPSET = 18
_SHAPES = {
    "offset": (4, HISTORY),
    "yaw": (HISTORY,),
    "others": (NEAREST, 4),
    "clearance": (BEARINGS,),
    "floor": (len(FLOOR_TIMES_S),),
    "trails": TRAILS_SHAPE,
    "horizon": (),
}
"""Keep their number odd. ONNX Runtime finds its memory plan by an XOR of all the inputs' sizes, so with an even number
the count of players cancels out, the first call's plan is all that it ever has, and a tick takes a quarter longer."""


def stored_forecaster(network: ForecastNetwork) -> StoredModel:
    network = copy.deepcopy(network).cpu().eval()
    settings: dict[str, Any] = {
        "width": network.entry.out_features,
        "depth": len(network.blocks),
        "usual_speed": network.usual_speed.item(),
        "body_radius": network.body_radius.item(),
        "reach": REACH_S * network.usual_speed.item(),
        "knows": dict(zip(OPTIONAL_INPUTS, network.knows.tolist(), strict=True)),
    }
    weights = weights_of(network)
    if not settings["knows"]["trails"]:
        network.trails_entry = None  # It would add zeros.
    return StoredModel(FORECASTER_KIND, settings, weights, onnx=_graph(network))


def _graph(network: ForecastNetwork) -> bytes:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The exporter may import onnxruntime.
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    players = torch.export.Dim("players")
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(torch.zeros(5, *shape) for shape in _SHAPES.values()),
            input_names=list(_SHAPES),
            output_names=OUTPUTS,
            dynamic_shapes=[{0: players}] * len(_SHAPES),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: Any = program.model_proto
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.value_info, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # Stack traces, with the paths of whoever trained it.
    return model.SerializeToString()
