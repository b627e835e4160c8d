import cv2
import numpy
import onnx
import onnxruntime
import onnxruntime.datasets

model = onnxruntime.datasets.get_example("sigmoid.onnx")
session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
image = cv2.blur(numpy.zeros((3, 4, 5), "float32"), (1, 1))
assert session.run(None, {onnx.load(model).graph.input[0].name: image})[0].mean() == 0.5
