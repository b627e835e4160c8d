import ctranslate2
import numpy
import srt
from faster_whisper.feature_extractor import FeatureExtractor

features = FeatureExtractor()(numpy.zeros(16000, "float32"))
assert ctranslate2.StorageView.from_array(numpy.ascontiguousarray(features)).shape[0] == 80
assert srt.compose([]) == ""
