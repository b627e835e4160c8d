"""Runs a kernel of a package's own, and checks its answer and the device that gave it.

Its arguments are the package's module, and `gpu` or `cpu`. The second is for testing this program
where there is no GPU. It exits with 77 if the package has no such form, or if its release has
another interface. It must run on Python 3.5.
"""

import ctypes
import importlib
import os
import sys
import traceback
from typing import Any, Callable, Dict  # noqa: F401

import imports  # noqa: F401

CANNOT_TELL = 77
ON_GPU = sys.argv[2] == "gpu"
DEVICE = "cuda" if ON_GPU else "cpu"
KERNELS = {}  # type: Dict[str, Callable[[], str]]


def load(name: str) -> Any:
    return importlib.import_module(name)


def kernel_of(module: str) -> Callable[[Callable[[], str]], None]:
    return lambda function: KERNELS.update({module: function})


def give_up(reason: str) -> None:
    print(reason)
    sys.exit(CANNOT_TELL)


def needs_gpu() -> None:
    if not ON_GPU:
        give_up("it has no form for the CPU")


def expect(computed: Any, expected: Any) -> None:
    numpy = load("numpy")
    if numpy.shape(computed) != numpy.shape(expected) or not numpy.allclose(
        computed, expected, atol=0.02
    ):
        sys.exit("wrong answer: {}, not {}".format(computed, expected))


def expect_place(place: object) -> None:
    if any(word in str(place).lower() for word in ("cuda", "gpu")) != ON_GPU:
        sys.exit("it computed on {}".format(place))


def tensor(numbers: Any) -> Any:
    return load("torch").tensor(numbers, device=DEVICE)


def expect_tensor(result: Any, expected: Any) -> None:
    expect_place(result.device)
    expect(result.detach().float().tolist(), expected)


def check_attention(attend: Callable[[Any, Any, Any], Any]) -> str:
    """With equal keys, each answer is the mean of the values."""
    values = tensor([0.0, 1.0, 2.0, 3.0] * 2).view(1, 8, 1, 1).repeat(1, 1, 1, 64).half()
    expect_tensor(attend(values * 0, values * 0, values)[0, :, 0, 0], [1.5] * 8)
    return "attention"


BOXES = [[0.0, 0.0, 9.0, 9.0], [0.0, 0.0, 9.0, 8.0], [20.0, 20.0, 29.0, 29.0]]
SCORES = [0.5, 0.9, 0.7]


@kernel_of("torchvision")
def torchvision() -> str:
    expect_tensor(load("torchvision.ops").nms(tensor(BOXES), tensor(SCORES), 0.5), [1, 2])
    return "non-maximum suppression"


@kernel_of("torchaudio")
def torchaudio() -> str:
    impulse = tensor([[0.8, 0.0, 0.0]])
    filtered = load("torchaudio.functional").lfilter(impulse, tensor([1, -0.5]), tensor([1.0, 0]))
    expect_tensor(filtered, [[0.8, 0.4, 0.2]])
    return "a recursive filter"


@kernel_of("xformers")
def xformers() -> str:
    needs_gpu()
    return check_attention(load("xformers.ops").memory_efficient_attention)


@kernel_of("flash_attn")
def flash_attn() -> str:
    needs_gpu()
    return check_attention(load("flash_attn").flash_attn_func)


@kernel_of("vllm")
def vllm() -> str:
    needs_gpu()
    numbers = tensor([[3.0, -3.0] * 32]).half()
    result = numbers * 0
    load("vllm._custom_ops").rms_norm(result, numbers, numbers[0] * 0 + 2, 1e-6)
    expect_tensor(result, [[2.0, -2.0] * 32])
    return "RMS normalisation"


@kernel_of("torch_scatter")
def torch_scatter() -> str:
    # Its sum and its mean are plain PyTorch.
    largest, _ = load("torch_scatter").scatter_max(tensor([1.0, 5.0, 2.0]), tensor([0, 0, 1]))
    expect_tensor(largest, [5, 2])
    return "scatter_max"


@kernel_of("torch_sparse")
def torch_sparse() -> str:
    swap = load("torch_sparse").SparseTensor(row=tensor([0, 1]), col=tensor([1, 0]))
    expect_tensor(swap.matmul(tensor([[1.0, 2.0], [3.0, 4.0]])), [[3, 4], [1, 2]])
    return "a sparse matrix product"


@kernel_of("torch_cluster")
def torch_cluster() -> str:
    pairs = load("torch_cluster").knn(tensor([[0.0], [5.0], [9.0]]), tensor([[6.0]]), 1)
    expect_tensor(pairs, [[0], [1]])
    return "a search for the nearest neighbour"


@kernel_of("torch_spline_conv")
def torch_spline_conv() -> str:
    basis, _ = load("torch_spline_conv").spline_basis(
        tensor([[0.25]]), tensor([2]), tensor([1]).byte(), 1
    )
    expect_tensor(basis, [[0.75, 0.25]])
    return "a spline basis"


@kernel_of("pyg_lib")
def pyg_lib() -> str:
    product = load("pyg_lib.ops").segment_matmul(
        tensor([[1.0] * 8] * 2), load("torch").tensor([0, 2]), tensor([[[2.0] * 8] * 8])
    )
    expect_tensor(product, [[16] * 8] * 2)
    return "a segmented matrix product"


@kernel_of("bitsandbytes")
def bitsandbytes() -> str:
    functions = load("bitsandbytes.functional")
    packed, state = functions.quantize_blockwise(tensor([1.0, -0.5] * 2048))
    expect_tensor(functions.dequantize_blockwise(packed, state)[:2], [1, -0.5])
    return "quantisation to 8 bits"


@kernel_of("deepspeed")
def deepspeed() -> str:
    os.environ["TORCH_EXTENSIONS_DIR"] = os.getcwd()
    optimisers = load("deepspeed.ops.adam")
    weights = tensor([1.0, 2.0]).requires_grad_()
    weights.sum().backward()
    (optimisers.FusedAdam if ON_GPU else optimisers.DeepSpeedCPUAdam)([weights], lr=0.5).step()
    expect_tensor(weights, [0.5, 1.5])
    return "a step of Adam, compiled at first use,"


@kernel_of("mmcv.ops")
def mmcv() -> str:
    _, kept = load("mmcv.ops").nms(tensor(BOXES), tensor(SCORES), 0.5)
    expect_tensor(kept, [1, 2])
    return "non-maximum suppression"


@kernel_of("detectron2")
def detectron2() -> str:
    boxes = tensor([[5.0, 5, 9, 9, 0], [5.0, 5, 9, 8, 0], [25.0, 25, 9, 9, 0]])
    expect_tensor(load("detectron2.layers").nms_rotated(boxes, tensor(SCORES), 0.5), [1, 2])
    return "suppression of rotated boxes"


@kernel_of("pytorch3d")
def pytorch3d() -> str:
    points = tensor([[[0.0, 0, 0], [5.0, 0, 0]]])
    nearest = load("pytorch3d.ops").knn_points(tensor([[[3.0, 0, 0]]]), points)
    expect_tensor(nearest.dists, [[[4]]])
    return "a search for the nearest point"


@kernel_of("triton")
def triton() -> str:
    if not ON_GPU:
        os.environ["TRITON_INTERPRET"] = "1"
    os.environ["TRITON_CACHE_DIR"] = os.getcwd()
    # Triton reads a kernel's source from its file, and takes its names from that file's module.
    with open("square_kernel.py", "w") as file:
        file.write(
            "import triton\nimport triton.language as tl\n\n@triton.jit\ndef square(numbers):\n"
            "    places = numbers + tl.arange(0, 4)\n"
            "    tl.store(places, tl.load(places) * tl.load(places))\n"
        )
    sys.path.insert(0, os.getcwd())
    importlib.invalidate_caches()
    numbers = tensor([1.0, 2.0, 3.0, 4.0])
    load("square_kernel").square[(1,)](numbers)
    expect_tensor(numbers, [1, 4, 9, 16])
    return "a kernel that it compiled"


@kernel_of("cupy")
def cupy() -> str:
    needs_gpu()
    os.environ["CUPY_CACHE_DIR"] = os.getcwd()
    numbers = load("cupy").array([[1.0, 2.0], [3.0, 4.0]])
    expect((numbers.dot(numbers) + 1).get(), [[8, 11], [16, 23]])
    return "a matrix product and a kernel from NVRTC"


@kernel_of("onnxruntime")
def onnxruntime() -> str:
    runtime = load("onnxruntime")
    options = runtime.SessionOptions()
    if ON_GPU:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    # A provider that fails to load is only a warning, and the model then runs on the CPU.
    session = runtime.InferenceSession(
        load("onnxruntime.datasets").get_example("sigmoid.onnx"),
        options,
        providers=[DEVICE.upper() + "ExecutionProvider"],
    )
    session.disable_fallback()
    given = session.get_inputs()[0]
    result = session.run(None, {given.name: load("numpy").zeros(given.shape, "float32")})[0]
    expect_place(session.get_providers()[0])
    expect(result.ravel()[:2], [0.5, 0.5])
    return "a small model"


@kernel_of("tensorrt")
def tensorrt() -> str:
    needs_gpu()
    trt = load("tensorrt")
    logger = trt.Logger()
    builder = trt.Builder(logger)
    network = builder.create_network(int(trt.__version__.startswith("8.")))
    given = network.add_input("numbers", trt.float32, (1, 4))
    network.mark_output(network.add_activation(given, trt.ActivationType.RELU).get_output(0))
    plan = builder.build_serialized_network(network, builder.create_builder_config())
    if plan is None:
        sys.exit("TensorRT could not build an engine")
    runtime = trt.Runtime(logger)
    engine = runtime.deserialize_cuda_engine(plan)
    context = engine.create_execution_context()

    # TensorRT has no call for memory, so that comes from the driver.
    driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    numbers = (ctypes.c_float * 4)(-1, 2, -3, 4)
    size = ctypes.c_size_t(ctypes.sizeof(numbers))
    buffers = [ctypes.c_uint64(), ctypes.c_uint64()]
    if (
        any(driver.cuMemAlloc_v2(ctypes.byref(buffer), size) for buffer in buffers)
        or driver.cuMemcpyHtoD_v2(buffers[0], numbers, size)
        or not context.execute_v2([buffer.value for buffer in buffers])
        or driver.cuMemcpyDtoH_v2(numbers, buffers[1], size)
    ):
        sys.exit("TensorRT's engine did not run")
    if list(numbers) != [0, 2, 0, 4]:
        sys.exit("wrong answer: {}".format(list(numbers)))
    return "an engine that it built"


@kernel_of("numba.cuda")
def numba_cuda() -> str:
    os.environ["NUMBA_ENABLE_CUDASIM"] = "0" if ON_GPU else "1"
    cuda = load("numba.cuda")

    def square(numbers: Any) -> None:
        for index in range(4):
            numbers[index] *= numbers[index]

    numbers = cuda.to_device(load("numpy").arange(4.0))
    cuda.jit(square)[1, 1](numbers)
    expect(numbers.copy_to_host(), [0, 1, 4, 9])
    return "a kernel that it compiled"


@kernel_of("pycuda")
def pycuda() -> str:
    needs_gpu()
    os.environ["PYCUDA_DISABLE_CACHE"] = "1"
    load("pycuda.autoinit")
    numbers = load("pycuda.gpuarray").to_gpu(load("numpy").arange(4, dtype="float32"))
    expect((numbers * numbers).get(), [0, 1, 4, 9])
    return "a kernel that nvcc compiled"


@kernel_of("faiss")
def faiss() -> str:
    library = load("faiss")
    index = library.IndexFlatL2(4)
    if ON_GPU:
        if not hasattr(library, "StandardGpuResources"):
            sys.exit("this Faiss is a CPU build")
        resources = library.StandardGpuResources()
        index = library.index_cpu_to_gpu(resources, 0, index)
    expect_place(type(index).__name__)
    points = load("numpy").eye(4, dtype="float32")
    index.add(points)
    expect(index.search(points[::-1].copy(), 1)[1], [[3], [2], [1], [0]])
    return "a search for the nearest vector"


@kernel_of("cudf")
def cudf() -> str:
    needs_gpu()
    expect(load("cudf").Series([3, 1, 2]).sort_values().to_numpy(), [1, 2, 3])
    return "a sort"


@kernel_of("cuml")
def cuml() -> str:
    needs_gpu()
    points = load("cupy").array([[0.0], [5.0], [9.0]], dtype="float32")
    search = load("cuml.neighbors").NearestNeighbors(n_neighbors=1).fit(points)
    expect(search.kneighbors(points + 3)[1].get(), [[1], [2], [2]])
    return "a search for the nearest neighbour"


@kernel_of("cugraph")
def cugraph() -> str:
    needs_gpu()
    graph = load("cugraph").Graph()
    edges = load("cudf").DataFrame({"from": [0, 1], "to": [1, 2]})
    graph.from_cudf_edgelist(edges, source="from", destination="to")
    expect(load("cugraph").bfs(graph, 0).sort_values("vertex")["distance"].to_numpy(), [0, 1, 2])
    return "a breadth-first search"


@kernel_of("rmm")
def rmm() -> str:
    needs_gpu()
    expect(list(load("rmm").DeviceBuffer.to_device(b"\1\2\3").tobytes()), [1, 2, 3])
    return "a copy through its allocator"


@kernel_of("ctranslate2")
def ctranslate2() -> str:
    """An encoder whose one layer has no weights only normalises what it is given."""
    numpy = load("numpy")
    specs = load("ctranslate2.specs")
    encoder = specs.TransformerEncoderSpec(1, 1, pre_norm=True)
    layer = encoder.layer[0]
    zeros = numpy.zeros((4, 4), "float32")
    encoder.embeddings[0].weight = zeros + numpy.float32([1, -1, 1, -1])
    encoder.position_encodings.encodings = zeros
    layer.self_attention.linear[0].weight = numpy.zeros((12, 4), "float32")
    for linear in (layer.self_attention.linear[1], layer.ffn.linear_0, layer.ffn.linear_1):
        linear.weight = zeros
    for norm in (encoder.layer_norm, layer.self_attention.layer_norm, layer.ffn.layer_norm):
        norm.gamma, norm.beta = zeros[0] + 3, zeros[0]
    model = specs.TransformerEncoderModelSpec(encoder)
    model.register_vocabulary(["<unk>", "a", "b", "c"])
    model.validate()
    model.save(os.getcwd())
    library = load("ctranslate2")
    result = library.Encoder(os.getcwd(), device=DEVICE).forward_batch([["a"]]).last_hidden_state
    expect_place(result.device)
    expect(numpy.array(result.to_device(library.Device.cpu)), [[[3, -3, 3, -3]]])
    return "a small encoder"


@kernel_of("llama_cpp")
def llama_cpp() -> str:
    """Its own kernels are those of ggml, which can run them without a model."""

    class Settings(ctypes.Structure):
        _fields_ = [("size", ctypes.c_size_t), ("at", ctypes.c_void_p), ("apart", ctypes.c_bool)]

    llama = load("llama_cpp.llama_cpp")
    llama.llama_backend_init()
    if ON_GPU and not llama.llama_supports_gpu_offload():
        sys.exit("this llama.cpp is a CPU build, or finds no GPU")

    if not hasattr(llama._lib, "ggml_backend_init_by_type"):
        give_up("this release shows none of its kernels without a model")

    def call(name: str, *arguments: Any) -> ctypes.c_void_p:
        function = llama._lib["ggml_" + name]
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    backend = call("backend_init_by_type", int(ON_GPU), None)
    if not backend:
        sys.exit("ggml has no backend for " + DEVICE)
    expect_place(ctypes.string_at(call("backend_name", backend)))
    context = call("init", Settings(1 << 20, None, True))
    given = call("new_tensor_1d", context, 0, ctypes.c_int64(4))
    squares = call("mul", context, given, given)
    graph = call("new_graph", context)
    call("build_forward_expand", graph, squares)
    call("backend_alloc_ctx_tensors", context, backend)
    numbers = (ctypes.c_float * 4)(1, 2, 3, 4)
    whole = (numbers, ctypes.c_size_t(0), ctypes.c_size_t(ctypes.sizeof(numbers)))
    call("backend_tensor_set", given, *whole)
    call("backend_graph_compute", backend, graph)
    call("backend_tensor_get", squares, *whole)
    expect(list(numbers), [1, 4, 9, 16])
    return "a product in ggml"


@kernel_of("paddle")
def paddle() -> str:
    library = load("paddle")
    library.set_device(sys.argv[2])
    numbers = library.to_tensor([[1.0, 2.0], [3.0, 4.0]])
    result = library.matmul(numbers, numbers) + 1
    expect_place(result.place)
    expect(result.numpy(), [[8, 11], [16, 23]])
    return "a matrix product"


def in_tensorflow(compute: Callable[[Any], Any], expected: Any) -> None:
    tf = load("tensorflow")
    if not tf.executing_eagerly():
        give_up("this TensorFlow does not run eagerly")
    if ON_GPU and not tf.config.experimental.list_physical_devices("GPU"):
        sys.exit("TensorFlow finds no GPU")
    # Outside a scope, an operation that has no kernel for the GPU gives a result on the CPU.
    result = compute(tf)
    expect_place(result.device)
    expect(result.numpy(), expected)


def convolve_with(keras: Any) -> Any:
    layer = keras.layers.Conv2D(1, 2, kernel_initializer="ones")
    return layer(load("numpy").ones((1, 2, 2, 1), "float32"))


@kernel_of("keras")
def keras() -> str:
    library = load("keras")
    backend = library.backend.backend()
    if backend == "tensorflow":
        in_tensorflow(lambda _: convolve_with(library), [[[[4]]]])
    else:
        result = convolve_with(library)
        expect_place(result.devices() if backend == "jax" else result.device)
        expect(result.tolist(), [[[[4]]]])
    return "a convolution in " + str(backend)


@kernel_of("tf_keras")
def tf_keras() -> str:
    in_tensorflow(lambda _: convolve_with(load("tf_keras")), [[[[4]]]])
    return "a convolution"


@kernel_of("tensorflow_addons")
def tensorflow_addons() -> str:
    resample = load("tensorflow_addons").image.resampler
    image, places = [[[[0.0], [2.0]], [[4.0], [6.0]]]], [[[0.5, 0.5]]]
    in_tensorflow(lambda tf: resample(tf.constant(image), tf.constant(places)), [[[3]]])
    return "resampling"


@kernel_of("tensorflow_probability")
def tensorflow_probability() -> str:
    normal = load("tensorflow_probability").distributions.Normal
    in_tensorflow(lambda _: normal(0.0, 1.0).cdf([0.0, 1.0]), [0.5, 0.84])
    return "a distribution"


def main() -> None:
    try:
        what = KERNELS[sys.argv[1]]()
    except (AttributeError, TypeError) as error:
        # An error inside the package is its own. One in this file shows only another interface.
        if traceback.extract_tb(error.__traceback__)[-1][0] != main.__code__.co_filename:
            raise
        traceback.print_exc()
        give_up("this release has another interface: {}".format(error))
    print("{} ran on the {}".format(what, sys.argv[2].upper()))


if __name__ == "__main__":
    main()
