import jiwer
import librosa
import numpy
import soundfile
import torch
import torchaudio
from transformers import Wav2Vec2Config, Wav2Vec2Model

soundfile.write("a.wav", numpy.zeros(8000), 8000)
samples = librosa.resample(soundfile.read("a.wav")[0], 8000, 16000)
model = Wav2Vec2Model(Wav2Vec2Config(num_hidden_layers=1)).eval()
assert model(torch.tensor(samples)[None].float())[0].shape[-1] == 768
assert torchaudio.load("a.wav")[1] == 8000
assert jiwer.wer("a b", "a c") == 0.5
