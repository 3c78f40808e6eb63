"""Asks a server with Triton's and KServe's clients at their defaults, and prints what they got.

It runs in an environment of its own, since KServe needs older libraries than the service does.
"""

import asyncio
import json
import sys

import httpx
import kserve
import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException


def with_triton(url, model, texts, parameters):
    text = triton.InferInput("text", [len(texts)], "BYTES")
    text.set_data_from_numpy(np.array(texts, dtype=object))
    with triton.InferenceServerClient(url.removeprefix("http://")) as client:
        names = [output["name"] for output in client.get_model_metadata(model)["outputs"]]
        answer = client.infer(model, [text], parameters=parameters)
        found = {
            "ready": [client.is_server_live(), client.is_server_ready(), client.is_model_ready(model)],
            "absent_is_ready": client.is_model_ready("absent"),
            "outputs": {name: answer.as_numpy(name).tolist() for name in names},
        }
        try:
            client.infer("absent", [text])
        except InferenceServerException as error:
            return found | {"error": error.message()}


async def with_kserve(url, model, texts, parameters):
    text = kserve.InferInput("text", [len(texts)], "BYTES")
    text.set_data_from_numpy(np.array(texts, dtype=object))
    request = kserve.InferRequest(model, [text], parameters=parameters)
    async with kserve.InferenceRESTClient(kserve.RESTConfig(protocol="v2")) as client:
        answer = await client.infer(url, request, model)
        probes = client.is_server_live(url), client.is_server_ready(url), client.is_model_ready(url, model)
        found = {
            "ready": [await probe for probe in probes],
            "absent_is_ready": await client.is_model_ready(url, "absent"),
            "outputs": {output.name: output.as_numpy().tolist() for output in answer.outputs},
        }
        try:
            await client.infer(url, request, "absent")
        except httpx.HTTPStatusError as error:
            return found | {"error": str(error)}


if __name__ == "__main__":
    found = [[with_triton(*one), asyncio.run(with_kserve(*one))] for one in json.load(sys.stdin)]
    print(json.dumps(found, default=bytes.decode))
