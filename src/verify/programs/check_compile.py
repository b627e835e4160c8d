"""Has a framework compile kernels as it runs, and compares their answers with plain Python's.

Its arguments are the framework, and `gpu` or `cpu`. The second is for testing this program where
there is no GPU. It exits with 77 if the framework can compile nothing. It must run on Python 3.5.
"""

import os
import re
import shutil
import sys
from typing import Any, List, Optional

import imports  # noqa: F401

CANNOT_TELL = 77
ON_GPU = sys.argv[2] == "gpu"
NUMBERS = [float(number) for number in range(1, 9)]


def formula(numbers: Any) -> Any:
    return numbers * numbers * 2 + 1


def require(what: str, computed: List[float], place: object) -> None:
    expected = [formula(number) for number in NUMBERS]
    if computed != expected:
        sys.exit("wrong answer: {} gave {}, not {}".format(what, computed, expected))
    if bool(re.search("cuda|gpu", str(place), re.IGNORECASE)) != ON_GPU:
        sys.exit("{} computed on {}".format(what, place))


def give_up(reason: str) -> None:
    print(reason)
    sys.exit(CANNOT_TELL)


def obstacle_to_torch_compile(torch: Any, device: str) -> Optional[str]:
    if not hasattr(torch, "compile"):
        return "this PyTorch has no torch.compile"
    try:
        torch.compile(formula)
    except RuntimeError as error:  # It does not support this Python or this system.
        return str(error)
    if not any(shutil.which(name) for name in (os.environ.get("CC", "gcc"), "clang", "cl")):
        return "torch.compile needs a C compiler, and there is none"
    if ON_GPU and torch.cuda.get_device_capability(device) < (7, 0):
        return "torch.compile needs compute capability 7.0"
    if ON_GPU and not any(os.path.isdir(os.path.join(folder, "triton")) for folder in sys.path):
        return "torch.compile needs Triton, which is not installed"
    return None


def run_torch_compile(torch: Any, numbers: Any) -> None:
    from torch._inductor import metrics

    torch._dynamo.config.suppress_errors = False
    torch._dynamo.reset()
    before = metrics.generated_kernel_count
    result = torch.compile(formula, fullgraph=True)(numbers)
    require("torch.compile", result.tolist(), result.device)
    if metrics.generated_kernel_count == before:
        sys.exit("torch.compile made no kernel, and ran the function as it is")


def run_torch_kernel(torch: Any, numbers: Any) -> str:
    """On a GPU, both ways go through NVRTC."""
    jiterator = getattr(torch.cuda, "jiterator", None)
    if ON_GPU and jiterator is not None:
        code = "template <typename T> T formula(T x) { return x * x * T(2) + T(1); }"
        what, result = "a kernel from NVRTC", jiterator._create_jit_fn(code)(numbers)
    else:
        traced = torch.jit.trace(formula, numbers)
        # It is fused only after it has been profiled.
        what, result = "a TorchScript function", [traced(numbers) for _ in range(4)][-1]
    require(what, result.tolist(), result.device)
    return what


def check_pytorch() -> str:
    # A result that an earlier run has left would prove nothing.
    for name in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "PYTORCH_KERNEL_CACHE_PATH"):
        os.environ[name] = os.getcwd()
    os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = os.environ["TORCHINDUCTOR_AUTOGRAD_CACHE"] = "0"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    import torch

    gpus = ["cuda:{}".format(index) for index in range(torch.cuda.device_count())]
    devices = gpus if ON_GPU else ["cpu"]
    if not devices:
        sys.exit("PyTorch finds no GPU")
    reports = []
    for device in devices:
        numbers = torch.tensor(NUMBERS, device=device)
        kernel = run_torch_kernel(torch, numbers)
        obstacle = obstacle_to_torch_compile(torch, device)
        if obstacle is None:
            run_torch_compile(torch, numbers)
            reports.append("torch.compile and {} ran on {}".format(kernel, device))
        else:
            reports.append("{} ran on {} ({})".format(kernel, device, obstacle))
    return "; ".join(reports)


def check_tensorflow() -> str:
    import tensorflow as tf

    if [int(part) for part in tf.__version__.split(".")[:2]] < [2, 5]:
        give_up("this TensorFlow has no `jit_compile`")
    tf.config.set_soft_device_placement(False)
    devices = [device.name for device in tf.config.list_logical_devices(sys.argv[2].upper())]
    if not devices:
        sys.exit("TensorFlow finds no GPU")
    for device in devices:
        with tf.device(device):
            result = tf.function(formula, jit_compile=True)(tf.identity(tf.constant(NUMBERS)))
        require("XLA", result.numpy().tolist(), result.device)
    return "a function that XLA compiled ran on " + ", ".join(devices)


def check_jax() -> str:
    import jax

    jax.config.update("jax_disable_jit", False)
    devices = jax.devices(sys.argv[2])
    for device in devices:
        result = jax.jit(formula)(jax.device_put(jax.numpy.array(NUMBERS), device))
        places = result.devices() if hasattr(result, "devices") else [result.device_buffer.device()]
        require("XLA", result.tolist(), [place.platform for place in places])
    return "a function that XLA compiled ran on " + ", ".join(map(str, devices))


CHECKS = {"pytorch": check_pytorch, "tensorflow": check_tensorflow, "jax": check_jax}

if __name__ == "__main__":
    print(CHECKS[sys.argv[1]]())
