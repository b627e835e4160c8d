import inflect
import librosa
import tensorboardX
import torch

filters = torch.from_numpy(librosa.filters.mel(22050, 1024, 80))
assert filters.shape == (80, 513)
assert inflect.engine().number_to_words(2) == "two"
tensorboardX.SummaryWriter("runs").add_scalar("loss", filters.sum().item(), 0)
